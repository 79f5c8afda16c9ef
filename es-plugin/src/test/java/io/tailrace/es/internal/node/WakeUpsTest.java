package io.tailrace.es.internal.node;

import static org.assertj.core.api.Assertions.assertThat;

import io.tailrace.es.internal.log.ShardName;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WakeUpsTest {
    private final List<Runnable> turns = new ArrayList<>();
    private long nowMillis = -5000;
    private final WakeUps wakeUps = new WakeUps(() -> nowMillis, turns::add);
    private int woken;

    private void wake(int times, int shards, int millisApart) {
        for (int number = 0; number < times; number++) {
            nowMillis += millisApart;
            wakeUps.run(new ShardName("books", number % shards), () -> woken++);
        }
    }

    @Test
    void aFewBusyShardsAndManyQuietOnesDoNotWait() {
        wake(3000, 5, 1);
        nowMillis += 1000;
        wake(3000, 1000, 10);

        assertThat(woken).isEqualTo(6000);
        assertThat(turns).isEmpty();
    }

    @Test
    void manyBusyShardsAreWokenInOneTurnUntilTheLoadEnds() {
        wake(1500, 100, 1);

        assertThat(woken).isLessThan(200);
        assertThat(turns).hasSize(1);
        turns.remove(0).run();
        assertThat(woken).isEqualTo(1500);

        wake(1, 1, 1);
        turns.remove(0).run();
        wake(1, 1, 2000);
        assertThat(woken).isEqualTo(1502);
        assertThat(turns).isEmpty();
    }
}
