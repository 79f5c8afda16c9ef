package io.tailrace.pg.cli.verify;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Judges every key, holding no more of them at a time than fit in a budget. */
final class Comparison {
    private final List<Subject> subjects;
    private final Spill spill;
    private final long budgetBytes;

    private record Name(int table, String key) {}

    Comparison(List<Subject> subjects, Spill spill, long budgetBytes) {
        this.subjects = subjects;
        this.spill = spill;
        this.budgetBytes = budgetBytes;
    }

    void run() {
        for (int bucket = 0; bucket < Spill.BUCKETS; bucket++) {
            compare(bucket, Spill.BUCKET_BITS);
        }
    }

    /** Takes the keys whose hashes end in the {@code bits} of {@code suffix}, in two halves if they are too many. */
    private void compare(long suffix, int bits) {
        Part part = new Part();
        long mask = (1L << bits) - 1;
        if (spill.read(
                (int) suffix & (Spill.BUCKETS - 1),
                entry -> (bits > Spill.BUCKET_BITS && (Spill.hash(entry) & mask) != suffix) || part.add(entry))) {
            part.keys.forEach((name, state) -> state.judge(name.key()));
        } else {
            part.keys.clear();
            compare(suffix, bits + 1);
            compare(suffix | 1L << bits, bits + 1);
        }
    }

    private final class Part {
        private static final int KEY_OVERHEAD_BYTES = 500;

        private final Map<Name, KeyState> keys = new HashMap<>();
        private long bytes;

        /** Returns whether the part still fits. */
        boolean add(Entry entry) {
            Subject subject = subjects.get(entry.table());
            keys.computeIfAbsent(new Name(entry.table(), entry.key()), name -> {
                        bytes += KEY_OVERHEAD_BYTES
                                + 6L * name.key().length()
                                + 3L * Long.BYTES * subject.table().columns().size();
                        return new KeyState(subject);
                    })
                    .add(entry);
            return bytes <= budgetBytes || keys.size() == 1;
        }
    }
}
