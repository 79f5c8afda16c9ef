package io.tailrace.chaos.postgres;

import io.tailrace.chaos.rig.Waits;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** pg-capture on one of its hosts. An end that no fault has asked for is a violation, after which it is started again. */
interface Capture extends AutoCloseable {
    String STREAMING = "streaming from slot";
    String SNAPSHOT = "snapshot of [";

    /** Starts it with the present settings, and does not wait. From now on it must run. */
    void launch();

    void launchToFail();

    /** Whether it has logged this since it was launched. */
    boolean hasLogged(String text);

    /** Ends all of it, by a kill if that is asked for and the host could then be given other settings. */
    void end(boolean kill);

    /** Kills the process that captures, and after a while has it replaced. It does not wait for the replacement. */
    void crash(Duration hold);

    void freeze(Duration hold);

    /** It freezes, another takes over from what Kafka has, and then the two run side by side for a while. */
    void depose(Duration rivalry);

    /** From now on it may stop. */
    void release();

    /** Waits until it stops by itself, with a failure that has these words. Anything else is a violation. */
    void expectStop(Duration limit, List<String> words);

    /** The words with which it stops at a record that is too large. */
    default List<String> oversizeWords() {
        return List.of("bytes is more than", Settings.RECORD_LIMIT);
    }

    /** While it has stopped, makes its offset agree with the slot, so that it cannot know of a gap. */
    void moveOffsetTo(String slotLsn);

    /** What the other commands need to find its offset. */
    List<String> options();

    String log();

    @Override
    void close();

    /** Starts it, and waits until it reads from the server. */
    default void start() {
        launch();
        awaitLog(STREAMING);
    }

    /** A start with no offset is refused if migrations may have renamed what is private. This follows its remedy. */
    default void acceptRenames(Settings settings) {
        launchToFail();
        awaitLog(STREAMING, "[renames@");
        Matcher refusal = Pattern.compile("renames@\\w+").matcher(log());
        if (refusal.find()) {
            expectStop(Waits.PATIENCE, List.of(refusal.group()));
            settings.set("out.of.step.accepted", refusal.group());
        } else {
            end(false);
        }
    }

    default void awaitLog(String... alternatives) {
        Waits.until(
                "pg-capture logs " + List.of(alternatives),
                () -> Stream.of(alternatives).anyMatch(this::hasLogged));
    }
}
