<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <dependencySets>
    <dependencySet>
      <scope>runtime</scope>
      <!-- Kafka's classes and SLF4J must be the worker's own. -->
      <includes>
        <include>io.tailrace:*</include>
        <include>org.postgresql:postgresql</include>
        <include>com.fasterxml.jackson.core:*</include>
        <include>org.apache.logging.log4j:log4j-api</include>
        <include>org.apache.logging.log4j:log4j-to-slf4j</include>
      </includes>
    </dependencySet>
  </dependencySets>
</assembly>
