package io.tailrace.bench.es;

import com.fasterxml.jackson.databind.JsonNode;
import io.tailrace.testkit.ChildProcess;
import io.tailrace.testkit.Project;
import io.tailrace.testkit.Rest;
import java.nio.file.Path;
import java.util.List;

/** A node's heap after a full collection. */
final class LiveHeap {
    private LiveHeap() {}

    static double megabytes(Rest rest) {
        String pid = rest.get("/_nodes/process").findValue("process").path("id").asText();
        ChildProcess.run(List.of(Path.of(Project.java()).resolveSibling("jcmd").toString(), pid, "GC.run"));
        JsonNode used = rest.get("/_nodes/stats/jvm").findValue("heap_used_in_bytes");
        return used.asLong() / 1048576.0;
    }
}
