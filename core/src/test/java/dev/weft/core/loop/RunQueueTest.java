package dev.weft.core.loop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class RunQueueTest {
    @Test
    void readsTheKernelsFormats() {
        assertEquals(13, RunQueue.runnableIn("0.25 0.19 0.08 13/145 7765\n"));
        assertEquals(1, RunQueue.coresIn("0\n"));
        assertEquals(7, RunQueue.coresIn("0-3,8,10-11\n"));
    }
}
