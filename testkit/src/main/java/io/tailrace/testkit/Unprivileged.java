package io.tailrace.testkit;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Elasticsearch and PostgreSQL refuse root, so root runs them as {@code nobody}. For other users this does nothing. */
public final class Unprivileged {
    private static final String NOBODY = "65534";
    private static final boolean ROOT =
            ChildProcess.run(List.of("id", "-u")).strip().equals("0");

    private Unprivileged() {}

    /** The command, run by a user who is not root. */
    public static List<String> command(List<String> command) {
        if (!ROOT) {
            return command;
        }
        // A change of user clears the signal that ends a child with its parent, so it is set again.
        Stream<String> drop =
                Stream.of("setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", "--pdeathsig", "KILL");
        return Stream.concat(drop, command.stream()).toList();
    }

    /** Gives that user a folder with all that it holds. */
    public static void own(Path folder) {
        if (ROOT) {
            ChildProcess.run(List.of("chown", "-R", NOBODY + ":" + NOBODY, folder.toString()));
        }
    }
}
