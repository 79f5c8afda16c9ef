package io.tailrace.chaos;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.tailrace.chaos.check.Violation.Line;
import io.tailrace.chaos.elasticsearch.ElasticsearchSource;
import io.tailrace.chaos.postgres.PostgresSource;
import io.tailrace.chaos.rig.Brokers;
import io.tailrace.chaos.rig.Journal;
import io.tailrace.chaos.rig.Source;
import io.tailrace.chaos.rig.Target;
import io.tailrace.chaos.rig.Waits;
import io.tailrace.chaos.schedule.Party;
import io.tailrace.chaos.schedule.Phase;
import io.tailrace.chaos.schedule.Plan;
import io.tailrace.chaos.schedule.Step;
import io.tailrace.chaos.schedule.Subject;
import io.tailrace.testkit.Distribution;
import io.tailrace.testkit.Folders;
import io.tailrace.testkit.Project;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** One run: rounds of faults under load with a check after each, and then a control that the check must fail. */
final class Trial implements AutoCloseable {
    private final Plan plan;
    private final Distribution engine;
    private final Journal journal;
    private final Report report = new Report();
    private final Map<Subject, Source> sources = new ConcurrentSkipListMap<>();
    private final Brokers brokers;

    Trial(Plan plan, Distribution engine, Journal journal) {
        this.plan = plan;
        this.engine = engine;
        this.journal = journal;
        brokers = new Brokers(plan.small(), this::checkThatWritersGoOn);
    }

    Report report() {
        return report;
    }

    /**
     * Violations go to the journal, and the first round that has one is the last. It throws if the run cannot go on, as when
     * capture does not recover.
     */
    void run() {
        journal.note("starting the servers");
        List<List<Step>> schedule = plan.schedule();
        CompletableFuture<Boolean> kafka = meanwhile(brokers::start);
        inParallel(plan.sources().stream()
                .map(subject -> () -> start(subject, kafka, steps(schedule.get(0), Phase.OPENING, subject))));
        for (int round = 0; round < schedule.size() && isSound(); round++) {
            journal.note("round " + (round + 1) + " of " + plan.rounds());
            play(schedule.get(round), round == schedule.size() - 1);
        }
        if (isSound()) {
            forEachSource((subject, source) -> audit(subject, source).control());
        }
    }

    private boolean isSound() {
        return journal.violations().isEmpty();
    }

    private void start(Subject subject, CompletableFuture<Boolean> kafka, List<Step> opening) {
        Source source = subject == Subject.POSTGRES
                ? new PostgresSource(plan, brokers, kafka::join, journal)
                : new ElasticsearchSource(plan, engine, brokers, kafka::join, journal);
        sources.put(subject, source);
        opening.forEach(step -> journal.note(step.toString()));
        source.start(opening);
        opening.forEach(step -> report.injected(step.fault()));
    }

    private void play(List<Step> round, boolean last) {
        inject(round.stream()
                .filter(step -> step.fault().phase() == Phase.OVERLAPPING)
                .toList());
        journal.note("waiting until capture has caught up");
        forEachSource((subject, source) -> source.awaitCaughtUp());
        boolean closes = round.stream().anyMatch(step -> step.fault().phase() == Phase.CLOSING);
        // The check after the flood serves a last round that has nothing in between.
        if (closes || !last) {
            forEachSource((subject, source) -> close(subject, source, steps(round, Phase.CLOSING, subject)));
        }
        if (last && isSound()) {
            journal.note("flooding while Kafka is out of reach");
            brokers.whileOutOfReach(() -> forEachSource((subject, source) -> source.flood()));
            forEachSource((subject, source) -> audit(subject, source).check());
        }
    }

    private void close(Subject subject, Source source, List<Step> closing) {
        Audit audit = audit(subject, source);
        audit.check();
        for (Step step : closing) {
            if (isSound()) {
                inject(step, source);
                audit.check();
            }
        }
        source.awaitCaughtUp();
        source.ledger().beginRound();
        source.writers().start();
    }

    private Audit audit(Subject subject, Source source) {
        return new Audit(subject, source, journal, report);
    }

    private static List<Step> steps(List<Step> round, Phase phase, Subject subject) {
        return round.stream()
                .filter(step ->
                        step.fault().phase() == phase && step.fault().party().subject() == subject)
                .toList();
    }

    private void inject(List<Step> round) {
        long startNanos = System.nanoTime();
        inParallel(Stream.of(Party.values()).map(party -> () -> {
            for (Step step : round) {
                if (step.fault().party() == party) {
                    Waits.pass(step.start().minusNanos(System.nanoTime() - startNanos));
                    inject(
                            step,
                            party.subject() == Subject.KAFKA ? brokers : requireNonNull(sources.get(party.subject())));
                }
            }
        }));
    }

    private void inject(Step step, Target target) {
        Optional<String> obstacle = target.cannotStage(step.fault());
        if (obstacle.isPresent()) {
            report.skipped(step.fault(), obstacle.get());
        } else {
            journal.note(step.toString());
            target.inject(step);
            report.injected(step.fault());
        }
    }

    /** Kafka stays out of reach until every source has committed more. */
    private void checkThatWritersGoOn() {
        forEachSource((subject, source) -> {
            int commits = source.ledger().commits();
            if (!Waits.within(Waits.PATIENCE, () -> source.ledger().commits() > commits)) {
                journal.report(Line.NO_WAITING_AND_BOUNDED_MEMORY, subject + " commits nothing while Kafka is away");
            }
        });
    }

    /** Writes the servers' logs and what the check went by to a folder, in place of this seed's last run, and returns it. */
    Path save() {
        Path folder = Project.root().resolve("chaos/target/runs/seed-" + plan.seed());
        Folders.delete(folder);
        Stream.concat(Stream.<Target>of(brokers), sources.values().stream())
                .forEach(target ->
                        target.logs().forEach((name, log) -> Folders.write(folder.resolve(name + ".log"), log)));
        sources.forEach((subject, source) -> Folders.write(
                folder.resolve(subject + "-events.txt"),
                lines(source.feed().events().all())));
        report.views().forEach((subject, view) -> {
            Folders.write(
                    folder.resolve(subject + "-committed.txt"),
                    lines(view.evidence().committed()));
            Folders.write(
                    folder.resolve(subject + "-abandoned.txt"),
                    lines(view.evidence().abandoned()));
            Folders.write(
                    folder.resolve(subject + "-delivered.txt"),
                    lines(view.evidence().deliveries()));
            Folders.write(
                    folder.resolve(subject + "-applied.txt"),
                    lines(view.copies().entries()));
        });
        Folders.write(folder.resolve("violations.txt"), lines(journal.violations()));
        return folder;
    }

    private static String lines(List<?> items) {
        return items.stream().map(item -> item + "\n").collect(joining());
    }

    private void forEachSource(BiConsumer<Subject, Source> action) {
        inParallel(sources.entrySet().stream().map(each -> () -> action.accept(each.getKey(), each.getValue())));
    }

    /** Waits for all the tasks, and then throws if one has. */
    private static void inParallel(Stream<Runnable> tasks) {
        CompletableFuture.allOf(tasks.map(Trial::meanwhile).toArray(CompletableFuture<?>[]::new))
                .join();
    }

    private static CompletableFuture<Boolean> meanwhile(Runnable task) {
        return Waits.meanwhile(() -> {
            task.run();
            return true;
        });
    }

    @Override
    public void close() {
        sources.values().forEach(Source::close);
        brokers.close();
    }
}
