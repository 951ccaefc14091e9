package dev.weft.bench;

import java.io.IOException;

/** How far apart the two cores are. A virtual machine's host moves them, and shared memory's speed follows. */
enum Distance {
    /** They share a cache. */
    NEAR,
    /** They do not. */
    FAR;

    /** A line's round trip takes about 100 ns within a shared cache, and 400 ns or more between two. */
    private static final double FAR_FROM_NANOS = 250;

    static Distance of(double lineNanos) {
        return lineNanos < FAR_FROM_NANOS ? NEAR : FAR;
    }

    /** Returns the round trip of a cache line between the cores. */
    static double lineNanos(Lab lab) throws IOException, InterruptedException {
        return Double.parseDouble(lab.run(lab.compile("cache-line.c", "-pthread")));
    }
}
