package dev.weft.testkit;

import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** What goes wrong on one {@link MemoryTransport}; at first, nothing. Any thread may change it at any time. */
public final class Faults {
    /** How a link is cut. A link that was cut stays so; a new one can be dialled. */
    public enum Cut {
        /** With an error that says nothing of the peer, like a port that goes down. On a datagram transport only the sender gets it. */
        LOUD,
        /** Without a word, like a pulled cable. */
        SILENT,
        /** As if the other end's host had reset it. On a datagram transport only the sender is told. */
        RESET
    }

    /** A link that can be cut. */
    interface Breakable {
        void cut(Cut how);
    }

    private final Set<Breakable> links = new LinkedHashSet<>();
    private SplittableRandom random = new SplittableRandom(0);
    private Consumer<byte[]> tap = bytes -> {};
    private double loss;
    private double duplication;
    private double reordering;
    private double corruption;
    private int largestPiece = Integer.MAX_VALUE;
    private int largestWrite = Integer.MAX_VALUE;
    private long carried;
    private long cutAt = Long.MAX_VALUE;
    private Cut plannedCut = Cut.LOUD;
    private boolean isUnplugged;

    Faults() {}

    /** Seeds the random faults. With {@code progress = manual} on one thread, a seed gives the same run every time. */
    public synchronized Faults seed(long seed) {
        random = new SplittableRandom(seed);
        return this;
    }

    /** Drops this share of datagrams, from 0 to 1. */
    public synchronized Faults loss(double share) {
        loss = checked(share);
        return this;
    }

    /** Delivers this share of datagrams twice. */
    public synchronized Faults duplication(double share) {
        duplication = checked(share);
        return this;
    }

    /** Holds this share of datagrams back until after the link's next one. */
    public synchronized Faults reordering(double share) {
        reordering = checked(share);
        return this;
    }

    /** Flips a bit in this share of datagrams, or of a stream's writes. Only TLS protects a stream against that. */
    public synchronized Faults corruption(double share) {
        corruption = checked(share);
        return this;
    }

    /** Delivers a stream in pieces of random size, from 1 to {@code bytes}. */
    public synchronized Faults largestPiece(int bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("a piece must have at least 1 byte, not " + bytes);
        }
        largestPiece = bytes;
        return this;
    }

    /**
     * Drops what is larger than {@code bytes}, like a path with too small an MTU. A stream's link carries nothing more
     * in that direction after such a write. {@link Integer#MAX_VALUE} lets everything pass again.
     */
    public synchronized Faults dropLargerThan(int bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a size cannot be negative, as " + bytes + " is");
        }
        largestWrite = bytes;
        return this;
    }

    /**
     * Lets {@code bytes} more pass, counted over all links and both directions, and cuts the link that tries to carry
     * the next one. It happens once, and replaces a cut that was planned earlier.
     */
    public synchronized Faults cutAfter(long bytes, Cut how) {
        if (bytes < 0) {
            throw new IllegalArgumentException("a cut cannot lie in the past, as " + bytes + " bytes would");
        }
        cutAt = carried + Math.min(bytes, Long.MAX_VALUE - carried);
        plannedCut = how;
        return this;
    }

    /** Returns whether the cut that {@link #cutAfter} planned is still to come. */
    public synchronized boolean isCutPending() {
        return cutAt != Long.MAX_VALUE;
    }

    /** Cuts every link that is open now. */
    public synchronized Faults cutAll(Cut how) {
        List.copyOf(links).forEach(link -> link.cut(how));
        return this;
    }

    /** Cuts every link silently, and leaves dials unanswered until {@link #plugIn}. */
    public synchronized Faults unplug() {
        isUnplugged = true;
        return cutAll(Cut.SILENT);
    }

    /** Lets new links through again. */
    public synchronized Faults plugIn() {
        isUnplugged = false;
        return this;
    }

    /** Shows {@code observer} a copy of every write or datagram, on the sender's thread, one call at a time. */
    public synchronized Faults tap(Consumer<byte[]> observer) {
        tap = observer;
        return this;
    }

    /** Returns how many bytes all links have carried, in both directions. */
    public synchronized long bytesCarried() {
        return carried;
    }

    /** Returns how many link ends have been opened and not yet closed, which shows leaks. */
    public synchronized int openLinks() {
        return links.size();
    }

    private static double checked(double share) {
        if (!(share >= 0 && share <= 1)) {
            throw new IllegalArgumentException("a share must be from 0 to 1, not " + share);
        }
        return share;
    }

    // The links call the rest while they hold this object's lock, which guards the whole transport.

    void add(Breakable link) {
        links.add(link);
    }

    void remove(Breakable link) {
        links.remove(link);
    }

    boolean isUnplugged() {
        return isUnplugged;
    }

    boolean isTooLarge(int bytes) {
        return bytes > largestWrite;
    }

    /** Returns those of {@code bytes} that pass before the planned cut, perhaps damaged. */
    byte[] carry(byte[] bytes) {
        byte[] passed = Arrays.copyOf(bytes, (int) Math.min(bytes.length, cutAt - carried));
        carried += passed.length;
        tap.accept(passed.clone());
        if (passed.length > 0 && happens(corruption)) {
            passed[random.nextInt(passed.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
        }
        return passed;
    }

    void cutAsPlanned(Breakable link) {
        cutAt = Long.MAX_VALUE;
        link.cut(plannedCut);
    }

    int nextPiece(int available) {
        return largestPiece == Integer.MAX_VALUE ? available : Math.min(available, 1 + random.nextInt(largestPiece));
    }

    int nextCopies() {
        if (isUnplugged || happens(loss)) {
            return 0;
        }
        return happens(duplication) ? 2 : 1;
    }

    boolean nextIsLate() {
        return happens(reordering);
    }

    private boolean happens(double share) {
        return share > 0 && random.nextDouble() < share;
    }
}
