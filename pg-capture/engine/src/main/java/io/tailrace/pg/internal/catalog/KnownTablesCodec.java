package io.tailrace.pg.internal.catalog;

import static io.tailrace.pg.internal.protocol.CompressedFields.readAll;
import static io.tailrace.pg.internal.protocol.CompressedFields.readByOid;
import static io.tailrace.pg.internal.protocol.CompressedFields.writeAll;
import static io.tailrace.pg.internal.protocol.CompressedFields.writeByOid;
import static java.util.stream.Collectors.toMap;

import io.tailrace.core.internal.Failure;
import io.tailrace.pg.internal.event.OutOfStepTable;
import io.tailrace.pg.internal.protocol.CompressedFields;
import io.tailrace.pg.internal.protocol.Lsn;
import io.tailrace.pg.internal.types.PgType;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The stored form of {@link KnownTables}. */
final class KnownTablesCodec {
    private static final String VERSION = "v1";

    /** An offset may have to fit in a Kafka record, so beyond this many columns only summaries of them are stored. */
    static final int MAX_COLUMNS = 20_000;

    private KnownTablesCodec() {}

    static String encode(KnownTables.Contents contents) {
        boolean summarize = contents.definitions.values().stream()
                        .mapToInt(definition -> definition.columns().size())
                        .sum()
                > MAX_COLUMNS;
        List<OutOfStepTable> outOfStep = contents.outOfStep.all();
        return CompressedFields.pack(VERSION, out -> {
            out.writeLong(contents.highestOid);
            writeByOid(out, contents.tracked, value -> {
                CompressedFields.writeText(out, value.name());
                out.writeLong(value.membership());
                out.writeLong(value.changedRows());
                out.writeByte(
                        switch (value.load()) {
                            case DONE -> 0;
                            case DUE -> 1;
                            case RUNNING -> 2;
                            case DUE_AGAIN -> 3;
                            case STREAMED -> 4;
                        });
                CompressedFields.writeTexts(out, value.filters());
            });
            writeByOid(out, contents.columns, columns -> write(out, columns));
            writeAll(out, outOfStep, table -> {
                CompressedFields.writeText(out, table.table());
                CompressedFields.writeText(out, table.cause());
                out.writeLong(table.since().value());
                out.writeBoolean(table.needsAcceptance());
            });
            writeTextsByOid(out, contents.privateTables.excluded());
            writeTextsByOid(out, contents.sentKeys);
            writeTextsByOid(out, contents.privateTables.copies());
            writeAll(out, contents.privateTables.aliases(), alias -> CompressedFields.writeTexts(out, alias));
            CompressedFields.writeTexts(out, List.copyOf(contents.formerNames));
            CompressedFields.writeTexts(out, contents.publication);
            writeAll(out, contents.definitions.entrySet(), entry -> {
                out.writeLong(entry.getKey());
                List<String> key = contents.sentKeys.getOrDefault(entry.getKey(), List.of());
                write(out, summarize ? entry.getValue().summarized(key) : entry.getValue());
            });
            writeAll(out, contents.partitions, out::writeLong);
            out.writeLong(contents.endedBefore);
            writeTextsByOid(out, contents.incompleteRows.all());
            writeByOid(out, contents.lateReads.reads(), out::writeLong);
            writeByOid(out, contents.children.all(), child -> write(out, child));
            writeByOid(out, contents.sampledKeys.all(), sample -> {
                out.writeLong(sample.root());
                out.writeLong(sample.fileNode());
                out.writeLong(sample.lsn());
                writeAll(out, sample.keys(), key -> CompressedFields.writeTexts(out, key));
            });
            writeByOid(out, contents.lateReads.migrations(), finding -> {
                out.writeLong(finding.lsn());
                CompressedFields.writeText(out, finding.loss());
            });
            contents.streamedNames.write(out);
            CompressedFields.writeTexts(
                    out, outOfStep.stream().map(OutOfStepTable::lastingCause).toList());
            CompressedFields.writeText(out, contents.replayHorizon.lastReplay());
            out.writeLong(contents.replayHorizon.xid());
            CompressedFields.writeText(out, contents.countingPeriod);
        });
    }

    /** Fills {@code contents}, which is empty. */
    static void decode(String stored, KnownTables.Contents contents) {
        if (stored.isEmpty()) {
            return;
        }
        try {
            DataInputStream in = CompressedFields.unpack(VERSION, stored);
            List<TrackedTable.Load> loads = List.of(
                    TrackedTable.Load.DONE,
                    TrackedTable.Load.DUE,
                    TrackedTable.Load.RUNNING,
                    TrackedTable.Load.DUE_AGAIN,
                    TrackedTable.Load.STREAMED);
            contents.highestOid = in.readLong();
            contents.tracked.putAll(readByOid(
                    in,
                    () -> new TrackedTable(
                            CompressedFields.readText(in),
                            in.readLong(),
                            in.readLong(),
                            loads.get(in.readByte()),
                            CompressedFields.readTexts(in))));
            contents.columns.putAll(readByOid(in, () -> readColumns(in)));
            List<OutOfStepTable> outOfStep = readAll(
                    in,
                    () -> new OutOfStepTable(
                            CompressedFields.readText(in),
                            CompressedFields.readText(in),
                            new Lsn(in.readLong()),
                            in.readBoolean()));
            contents.privateTables.setExcluded(readByOid(in, () -> CompressedFields.readTexts(in)));
            contents.sentKeys.putAll(readByOid(in, () -> CompressedFields.readTexts(in)));
            contents.privateTables.setCopies(readByOid(in, () -> CompressedFields.readTexts(in)));
            readAll(in, () -> CompressedFields.readTexts(in))
                    .forEach(alias -> contents.privateTables.addAlias(alias.get(0), alias.get(1)));
            contents.formerNames.addAll(CompressedFields.readTexts(in));
            contents.publication = CompressedFields.readTexts(in);
            contents.definitions.putAll(readByOid(in, () -> readDefinition(in)));
            contents.partitions.addAll(readAll(in, in::readLong));
            contents.endedBefore = in.readLong();
            readByOid(in, () -> CompressedFields.readTexts(in)).forEach(contents.incompleteRows::restore);
            readByOid(in, in::readLong).forEach((oid, lsn) -> contents.lateReads.note(oid, new Lsn(lsn)));
            readByOid(in, () -> readChild(in)).forEach(contents.children::put);
            readByOid(
                            in,
                            () -> new SampledKeys.Sample(
                                    in.readLong(),
                                    in.readLong(),
                                    in.readLong(),
                                    readAll(in, () -> CompressedFields.readTexts(in))))
                    .forEach(contents.sampledKeys::put);
            readByOid(in, () -> new EarlierMigrations.Finding(in.readLong(), CompressedFields.readText(in)))
                    .forEach(contents.lateReads::noteMigration);
            contents.streamedNames.read(in);
            // An offset may end before any of the last three fields.
            List<String> lasting =
                    in.available() == 0 ? Collections.nCopies(outOfStep.size(), "") : CompressedFields.readTexts(in);
            for (int i = 0; i < outOfStep.size(); i++) {
                contents.outOfStep.restore(outOfStep.get(i).withLastingCause(lasting.get(i)));
            }
            if (in.available() > 0) {
                contents.replayHorizon = new ReplayHorizon(CompressedFields.readText(in), in.readLong());
            }
            if (in.available() > 0) {
                contents.countingPeriod = CompressedFields.readText(in);
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw Failure.fatal(
                    "the offset's [tables] is damaged, or a later Tailrace wrote it; restore the offset, or upgrade",
                    e);
        }
    }

    private static void write(DataOutputStream out, ChildTable child) throws IOException {
        CompressedFields.writeText(out, child.name());
        out.writeLong(child.parent().oid());
        CompressedFields.writeText(out, child.parent().schema());
        CompressedFields.writeText(out, child.parent().name());
        CompressedFields.writeTexts(out, child.parent().columns());
        out.writeLong(child.rowsSince());
    }

    private static ChildTable readChild(DataInputStream in) throws IOException {
        return new ChildTable(
                CompressedFields.readText(in),
                new PublishedTable(
                        in.readLong(),
                        CompressedFields.readText(in),
                        CompressedFields.readText(in),
                        false,
                        CompressedFields.readTexts(in),
                        true,
                        null),
                in.readLong());
    }

    private static void write(DataOutputStream out, RememberedColumns columns) throws IOException {
        writeAll(out, columns.keys(), column -> {
            CompressedFields.writeText(out, column.name());
            out.writeShort(column.number());
            out.writeLong(column.typeOid());
            out.writeInt(column.typeModifier());
            out.writeBoolean(column.notNull());
            out.writeBoolean(column.generated());
            out.writeShort(column.primaryRank());
            out.writeShort(column.identityRank());
            out.writeShort(column.uniqueRank());
            CompressedFields.writeTexts(
                    out, Stream.ofNullable(column.defaultText()).toList());
            out.writeBoolean(column.functionDefault());
        });
        writeAll(out, columns.hidden(), hidden -> {
            out.writeShort(hidden.number());
            CompressedFields.writeText(out, hidden.name());
            out.writeLong(hidden.typeOid());
            CompressedFields.writeText(out, hidden.matchedAs());
        });
        writeByOid(out, columns.types(), type -> write(out, type));
    }

    private static RememberedColumns readColumns(DataInputStream in) throws IOException {
        return new RememberedColumns(
                readAll(
                        in,
                        () -> new CatalogColumn(
                                CompressedFields.readText(in),
                                in.readShort(),
                                in.readLong(),
                                in.readInt(),
                                in.readBoolean(),
                                in.readBoolean(),
                                in.readShort(),
                                in.readShort(),
                                in.readShort(),
                                CompressedFields.readTexts(in).stream()
                                        .findFirst()
                                        .orElse(null),
                                in.readBoolean())),
                readAll(
                        in,
                        () -> new RememberedColumns.Hidden(
                                in.readShort(),
                                CompressedFields.readText(in),
                                in.readLong(),
                                CompressedFields.readText(in))),
                readByOid(in, () -> readType(in)));
    }

    private static void write(DataOutputStream out, TableDefinition definition) throws IOException {
        writeAll(out, definition.columns(), column -> {
            out.writeShort(column.number());
            CompressedFields.writeText(out, column.name());
            out.writeInt(column.encoding());
            out.writeInt(column.typeAndLabels());
            out.writeLong(column.version());
            out.writeLong(column.lastLabel());
            out.writeInt(column.labelsHash());
        });
        out.writeShort(definition.lastNumber());
        writeAll(out, new TreeMap<>(definition.otherNames()).entrySet(), entry -> {
            CompressedFields.writeText(out, entry.getKey());
            out.writeLong(entry.getValue());
        });
        writeAll(out, definition.otherTypes().entrySet(), entry -> {
            CompressedFields.writeText(out, entry.getKey().column());
            out.writeInt(entry.getKey().hash());
            out.writeLong(entry.getValue());
        });
        writeAll(out, definition.partitions(), partition -> {
            out.writeLong(partition.oid());
            out.writeLong(partition.fileNode());
            out.writeLong(partition.attachment());
            out.writeBoolean(partition.hasSentRows());
            out.writeLong(partition.streamedAt());
        });
        out.writeLong(definition.truncate().xid());
        out.writeLong(definition.truncate().commitLsn());
    }

    private static TableDefinition readDefinition(DataInputStream in) throws IOException {
        return new TableDefinition(
                readAll(
                        in,
                        () -> new TableDefinition.Column(
                                in.readShort(),
                                CompressedFields.readText(in),
                                in.readInt(),
                                in.readInt(),
                                in.readLong(),
                                in.readLong(),
                                in.readInt())),
                in.readShort(),
                readAll(in, () -> Map.entry(CompressedFields.readText(in), in.readLong())).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Math::min)),
                readAll(
                                in,
                                () -> Map.entry(
                                        new TableDefinition.SentType(CompressedFields.readText(in), in.readInt()),
                                        in.readLong()))
                        .stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue, Math::min)),
                readAll(
                        in,
                        () -> new TableDefinition.Partition(
                                in.readLong(), in.readLong(), in.readLong(), in.readBoolean(), in.readLong())),
                new TableDefinition.Truncate(in.readLong(), in.readLong()));
    }

    private static void write(DataOutputStream out, PgType type) throws IOException {
        if (type instanceof PgType.Domain domain) {
            out.writeByte('d');
            write(out, domain.base());
            out.writeInt(domain.modifier());
        } else if (type instanceof PgType.Array array) {
            out.writeByte('a');
            write(out, array.element());
            out.writeChar(array.delimiter());
        } else if (type instanceof PgType.Enumeration enumeration) {
            out.writeByte('e');
            CompressedFields.writeTexts(out, enumeration.labels());
        } else {
            out.writeByte('b');
            CompressedFields.writeText(out, ((PgType.Base) type).name());
        }
    }

    private static PgType readType(DataInputStream in) throws IOException {
        return switch (in.readByte()) {
            case 'd' -> new PgType.Domain(readType(in), in.readInt());
            case 'a' -> new PgType.Array(readType(in), in.readChar());
            case 'e' -> new PgType.Enumeration(CompressedFields.readTexts(in));
            case 'b' -> new PgType.Base(CompressedFields.readText(in));
            default -> throw new IOException("unknown kind of type");
        };
    }

    private static void writeTextsByOid(DataOutputStream out, Map<Long, List<String>> texts) throws IOException {
        writeByOid(out, texts, value -> CompressedFields.writeTexts(out, value));
    }
}
