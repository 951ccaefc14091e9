package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The further lanes of a session, which carry only pieces. They belong to one primary lane, and end with it. While there
 * are any, both ends write on every lane at each tick, so a lane that stays silent while another is heard has been cut.
 */
final class Rails {
    private static final int SILENT_TICKS = 2;
    /** A rail that has never been heard gets this many. */
    private static final int FIRST_SILENT_TICKS = 80;

    private static final class Watch {
        final Lane lane;
        long heard;
        int silentTicks;
        boolean isFresh;

        Watch(Lane lane) {
            this.lane = lane;
            this.heard = lane.heard();
        }

        boolean look() {
            isFresh = lane.heard() != heard;
            heard = lane.heard();
            return isFresh;
        }

        boolean isCut(boolean isAnotherHeard) {
            silentTicks = isFresh ? 0 : silentTicks + (isAnotherHeard ? 1 : 0);
            long patience = heard == 0 ? FIRST_SILENT_TICKS : SILENT_TICKS;
            return silentTicks >= patience + 2 * lane.meter.roundTripNanos() / WorkerContext.TICK_NANOS;
        }
    }

    private final SessionStats stats;
    private final Watch primary;
    private final List<Watch> watches = new ArrayList<>();
    private final List<Lane> lanes = new ArrayList<>();
    private final ArrayDeque<Integer> dropsOwed = new ArrayDeque<>();
    private int lastNumber;
    private boolean hasLostPieces;

    Rails(SessionStats stats, Lane primary) {
        this.stats = stats;
        this.primary = new Watch(primary);
        primary.shareTransfers();
    }

    /** Returns the live list, in which some may not be attached yet. */
    List<Lane> lanes() {
        return lanes;
    }

    int nextNumber() {
        return lastNumber + 1;
    }

    /** Returns whether a rail of this number may join. */
    boolean isNew(int number) {
        return number > lastNumber;
    }

    void add(Lane rail) {
        lastNumber = rail.rail;
        watches.add(new Watch(rail));
        lanes.add(rail);
    }

    void onAttached(Lane rail) {
        rail.onAttached();
        stats.railJoined(rail);
    }

    /** Closes a rail, and will tell the peer. A {@code cause} is given if it was lost, rather than no longer needed. */
    void drop(Lane rail, @Nullable String cause) {
        if (remove(rail, cause)) {
            dropsOwed.add(rail.rail);
        }
    }

    void dropAll() {
        List.copyOf(lanes).forEach(rail -> drop(rail, null));
    }

    /** Says that the peer has closed a rail, and with it maybe pieces that it sent. */
    void onDropped(long number) {
        hasLostPieces = true;
        lanes.stream().filter(rail -> rail.rail == number).findAny().ifPresent(rail -> remove(rail, null));
    }

    /**
     * Tells the peer of dropped rails, which it must know before it is asked for their pieces again. Returns whether, since
     * the last call, pieces may have been lost on their way here.
     */
    boolean writeDrops(Lane lane) {
        while (!dropsOwed.isEmpty()) {
            lane.writeControl(Frame.DROP, new Subject(dropsOwed.remove()).encode());
        }
        boolean was = hasLostPieces;
        hasLostPieces = false;
        return was;
    }

    /** Goes on with the frames that the links took only in part. */
    void resume() {
        for (int i = 0; i < lanes.size(); i++) {
            lanes.get(i).resume();
        }
    }

    /** Writes the headers that are owed, and ends the batch. */
    void flush() {
        for (int i = 0; i < lanes.size(); i++) {
            Lane rail = lanes.get(i);
            if (rail.isAttached() && rail.isReady() && rail.owesHeader()) {
                rail.writeControl(Frame.DATA, 0);
            }
            rail.flush();
        }
    }

    /** Drops the rails that have been cut, asks on all lanes, and returns whether the primary has been cut. */
    boolean tick() {
        boolean isAnyHeard = primary.look();
        for (int i = 0; i < watches.size(); i++) {
            isAnyHeard |= watches.get(i).look();
        }
        for (int i = watches.size() - 1; i >= 0; i--) {
            Watch watch = watches.get(i);
            if (watch.isCut(isAnyHeard)) {
                drop(watch.lane, "it fell silent while another lane answered");
            } else {
                watch.lane.oweHeader(true);
                stats.report(watch.lane);
            }
        }
        if (lanes.isEmpty()) {
            primary.silentTicks = 0;
            return false;
        }
        primary.lane.oweHeader(true);
        return primary.isCut(isAnyHeard);
    }

    private boolean remove(Lane rail, @Nullable String cause) {
        if (!lanes.remove(rail)) {
            return false;
        }
        watches.removeIf(watch -> watch.lane.equals(rail));
        hasLostPieces = true;
        stats.railLeft(rail, cause);
        rail.channel.close();
        return true;
    }
}
