package dev.weft.spark.shuffle;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.Node;
import dev.weft.spark.shuffle.Protocol.Piece;
import org.junit.jupiter.api.Test;

class SlotsTest {
    private static final int ALL = Slots.COUNT * Protocol.SLOT_SIZE;

    @Test
    void aPeerGetsAnEqualShareAtMostAndAGapIsUsedAgain() {
        try (Node node = Rig.node("tcp")) {
            Slots slots = new Slots(node);
            Slots.Share first = slots.new Share();
            assertEquals(new Slots.Run(0, 2), first.take(Protocol.SLOT_SIZE + 1));
            assertEquals(new Slots.Run(2, 1), slots.new Share().take(1));
            Slots.Share greedy = slots.new Share();
            assertEquals(new Slots.Run(3, Slots.COUNT / 3), greedy.take(ALL));
            assertEquals(Slots.Run.NONE, greedy.take(ALL));

            first.release(new Piece(0, Protocol.SLOT_SIZE + 1, 0, 0));
            assertEquals(new Slots.Run(0, 1), greedy.take(1));
            assertEquals(Slots.COUNT / 2 - Slots.COUNT / 3 - 1, greedy.take(ALL).count());
        }
    }
}
