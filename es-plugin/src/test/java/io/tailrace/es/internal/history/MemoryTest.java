package io.tailrace.es.internal.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.es.internal.history.ShardOperation.Kind;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.elasticsearch.common.bytes.BytesArray;
import org.junit.jupiter.api.Test;

/** What the shards of a node keep in memory stays within their common budget, and all of it is given back. */
class MemoryTest {
    private static final int LIMIT_BYTES = 100_000;
    private final Budget budget = new Budget(LIMIT_BYTES);

    @Test
    void manyBuffersShareOneLimit() {
        List<OperationBuffer> buffers =
                Stream.generate(() -> new OperationBuffer(budget)).limit(500).toList();
        buffers.forEach(buffer -> buffer.add(write(0, new byte[1000])));
        assertThat(buffers.stream().filter(buffer -> buffer.seek(0) != null).count())
                .isBetween(50L, 100L);

        buffers.subList(0, 20).forEach(buffer -> buffer.seek(1));
        buffers.subList(20, 40).forEach(OperationBuffer::clear);
        buffers.subList(40, 500).forEach(OperationBuffer::close);
        buffers.get(0).add(write(0, new byte[1000]));
        buffers.get(40).add(write(1, new byte[1000]));
        assertThat(budget.tryTake(LIMIT_BYTES)).isTrue();
    }

    @Test
    void aBufferRestoresTheOrderAndOwnsItsBytes() {
        OperationBuffer buffer = new OperationBuffer(budget);
        byte[] pooled = new byte[1];
        LongStream.of(2, 0, 3).forEach(seqNo -> {
            Arrays.fill(pooled, (byte) seqNo);
            buffer.add(write(seqNo, pooled));
        });
        assertThat(buffer.seek(0).source().get(0)).isZero();
        assertThat(buffer.seek(1)).isNull();
        assertThat(buffer.seek(2).source().get(0)).isEqualTo((byte) 2);
    }

    @Test
    void recentDeletesMayForgetButNeverCallALiveDocumentDeleted() {
        for (int seed = 0; seed < 20; seed++) {
            Random random = new Random(seed);
            RecentDeletes deletes = new RecentDeletes(budget);
            Map<String, Long> deletedAt = new HashMap<>();
            for (long seqNo = 0; seqNo < 10_000; seqNo++) {
                String id = Integer.toString(random.nextInt(3000));
                if (deletes.contains(id)) {
                    assertThat(deletedAt.get(id)).as("seed %d", seed).isGreaterThanOrEqualTo(deletes.oldestSeqNo());
                }
                boolean delete = random.nextBoolean();
                deletes.note(delete ? Kind.DELETE : Kind.INDEX, seqNo, id);
                deletedAt.put(id, delete ? seqNo : null);
                assertThat(deletes.contains(id)).as("seed %d", seed).isEqualTo(delete);
                deletes.age(seqNo, 200L * seed, seqNo, seqNo - random.nextInt(100));
            }
            deletes.clear();
        }
        assertThat(budget.tryTake(LIMIT_BYTES)).isTrue();
    }

    private static ShardOperation write(long seqNo, byte[] source) {
        return new ShardOperation(seqNo, Kind.INDEX, "id", false, new BytesArray(source), null, 0);
    }
}
