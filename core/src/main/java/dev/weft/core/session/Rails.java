package dev.weft.core.session;

import dev.weft.core.wire.Frame;
import dev.weft.core.wire.Subject;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The further lanes of a session, which carry only pieces. They belong to one primary lane, and end with it. While there
 * are any, both ends number their ticks and write each on every lane, by which {@link LanePulse} finds a cut.
 */
final class Rails {
    static final String SILENT = "it fell silent while another lane answered";

    /** Bounds what a peer that does not read the primary can pile up. */
    private static final int MOST_DROPS_OWED = 16;

    private final SessionStats stats;
    private final Lane primary;
    private final List<Lane> lanes = new ArrayList<>();
    private final ArrayDeque<Integer> dropsOwed = new ArrayDeque<>();
    private int lastNumber;
    private int mostAccepted = Integer.MAX_VALUE;
    private boolean hasLostPieces;
    private long beat;
    private long peersBeat;
    private boolean isPrimarySilent;
    private boolean isPrimarySilentAtPeer;

    Rails(SessionStats stats, Lane primary) {
        this.stats = stats;
        this.primary = primary;
        primary.shareTransfers();
    }

    /** Returns the live list, in which some may not be attached yet. */
    List<Lane> lanes() {
        return lanes;
    }

    /** Returns whether the peer may take another rail, and has answered for all that it was offered. */
    boolean mayOffer() {
        return lanes.size() < mostAccepted && lanes.stream().allMatch(Lane::isAttached);
    }

    int nextNumber() {
        return lastNumber + 1;
    }

    /** Returns whether a rail of this number may join. */
    boolean mayAccept(int number) {
        return number > lastNumber && dropsOwed.size() < MOST_DROPS_OWED;
    }

    void add(Lane rail) {
        lastNumber = rail.rail;
        rail.pulse().onBeat(peersBeat);
        lanes.add(rail);
    }

    void onAttached(Lane rail) {
        rail.onAttached();
        stats.railJoined(rail);
    }

    /** Says that the peer has no room for this rail beside the others. */
    void onLimit(Lane rail) {
        drop(rail, null);
        mostAccepted = lanes.size();
    }

    /** Closes a rail, and will tell the peer. A {@code cause} is given if it was lost, rather than no longer needed. */
    void drop(Lane rail, @Nullable String cause) {
        // Neither end sends pieces on a rail before the dialler has seen it attached.
        if (remove(rail, cause) && rail.isAttached()) {
            hasLostPieces = true;
            dropsOwed.add(rail.rail);
        }
    }

    void dropAll() {
        while (!lanes.isEmpty()) {
            drop(lanes.get(0), null);
        }
    }

    /** Says that the peer has closed a rail, and with it maybe pieces that it sent. */
    void onDropped(long number) {
        hasLostPieces = true;
        lanes.stream().filter(rail -> rail.rail == number).findAny().ifPresent(rail -> remove(rail, null));
    }

    void onBeat(Lane from, long number, int flags) {
        from.pulse().onBeat(number);
        if (number >= peersBeat) {
            peersBeat = number;
            isPrimarySilentAtPeer = from.rail == 0 ? isPrimarySilentAtPeer : (flags & Frame.UNANSWERED) != 0;
        }
    }

    /**
     * Writes on the primary, which must be ready. The peer has to know of dropped rails before it is asked for their pieces
     * again. Returns whether, since the last call, pieces may have been lost on their way here.
     */
    boolean writeNews() {
        while (!dropsOwed.isEmpty()) {
            primary.writeControl(Frame.DROP, new Subject(dropsOwed.remove()).encode());
        }
        writeBeat(primary);
        boolean was = hasLostPieces;
        hasLostPieces = false;
        return was;
    }

    /** Goes on with the frames that the links took only in part. */
    void resume() {
        for (int i = 0; i < lanes.size(); i++) {
            Lane rail = lanes.get(i);
            rail.advertise(0, 0, isPrimarySilent ? Frame.UNANSWERED : 0);
            rail.resume();
        }
    }

    /** Writes the headers that are owed, and ends the batch. */
    void flush() {
        for (int i = 0; i < lanes.size(); i++) {
            Lane rail = lanes.get(i);
            if (rail.isAttached() && rail.isReady()) {
                writeBeat(rail);
                if (rail.owesHeader()) {
                    rail.writeControl(Frame.DATA, 0);
                }
            }
            rail.flush();
        }
    }

    /** Drops the rails that have been cut, and makes the next beat due. */
    void tick() {
        beat++;
        for (int i = lanes.size() - 1; i >= 0; i--) {
            Lane rail = lanes.get(i);
            stats.report(rail);
            if (isSilent(rail)) {
                drop(rail, SILENT);
            }
        }
        isPrimarySilent = isSilent(primary);
    }

    /** Returns whether either end misses the beats on the primary, as of the last tick. */
    boolean isPrimaryCut() {
        return !lanes.isEmpty() && (isPrimarySilent || isPrimarySilentAtPeer);
    }

    private boolean isSilent(Lane lane) {
        return lane.pulse().tick(lane.heard(), peersBeat, lane.meter.roundTripNanos());
    }

    private void writeBeat(Lane lane) {
        if (lane.pulse().takeTurn(beat)) {
            // The answer keeps the round trip up to date at an end that only receives.
            lane.oweHeader(true);
            lane.writeControl(Frame.BEAT, new Subject(beat).encode());
        }
    }

    private boolean remove(Lane rail, @Nullable String cause) {
        if (!lanes.remove(rail)) {
            return false;
        }
        rail.channel.close();
        isPrimarySilentAtPeer &= !lanes.isEmpty();
        stats.railLeft(rail, cause);
        return true;
    }
}
