package io.tailrace.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class WatermarkTest {
    private record Open(Watermark.Ticket ticket, long offset) {}

    @Test
    void standsJustBeforeTheOldestUnacknowledgedChangeWhateverTheOrderOfAcks() {
        for (int seed = 0; seed < 300; seed++) {
            Random random = new Random(seed);
            Watermark watermark = new Watermark(Position.ZERO);
            List<Open> open = new ArrayList<>();
            long offset = 0;
            for (int step = 0; step < 200; step++) {
                if (open.isEmpty() || random.nextInt(5) < 2) {
                    offset++;
                    for (int records = random.nextInt(4); records > 0; records--) {
                        open.add(new Open(watermark.ticket(), offset));
                    }
                    watermark.mark(new Position(offset, 0));
                } else {
                    open.remove(random.nextInt(open.size())).ticket().acknowledge();
                }
                long expected = open.isEmpty() ? offset : open.get(0).offset() - 1;
                assertThat(watermark.reached()).as("seed %d", seed).isEqualTo(new Position(expected, 0));
                assertThat(watermark.isDrained()).as("seed %d", seed).isEqualTo(open.isEmpty());
            }
        }
    }

    @Test
    void doesNotReachAChangeWhoseRecordsAreStillBeingSent() {
        Watermark watermark = new Watermark(new Position(4, 0));
        watermark.ticket().acknowledge();
        assertThat(watermark.reached()).isEqualTo(new Position(4, 0));
    }

    @Test
    void refusesToGoBack() {
        Watermark watermark = new Watermark(new Position(4, 2));
        assertThatIllegalArgumentException().isThrownBy(() -> watermark.mark(new Position(4, 1)));
    }

    @Test
    void positionsSortAsTheirTextDoes() {
        List<Position> ascending = List.of(
                Position.ZERO, new Position(0, 9), new Position(0, 10), new Position(1, 0), new Position(-1, -1));
        assertThat(ascending).isSorted();
        assertThat(ascending.stream().map(Position::toString)).isSorted().allMatch(text -> text.length() == 32);
    }
}
