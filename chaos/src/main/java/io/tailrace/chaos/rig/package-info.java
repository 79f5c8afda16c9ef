/** What the sources share: Kafka, the journal, and ways to wait and to write. */
@NullMarked
package io.tailrace.chaos.rig;

import org.jspecify.annotations.NullMarked;
