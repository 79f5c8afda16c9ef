ALL-UNNAMED:
  - outbound_network
  - manage_threads
  - load_native_libraries
