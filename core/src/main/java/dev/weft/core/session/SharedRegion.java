package dev.weft.core.session;

import dev.weft.Access;
import dev.weft.Region;
import dev.weft.core.loop.EventLoop;
import dev.weft.core.memory.Span;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Memory that one session's peer may use. What the {@link Region} methods do not cover is for the worker's thread. */
final class SharedRegion implements Region {
    final Span memory;
    final Access access;
    final ReadOnlyFuture<Void> ended;

    private final long key;
    private final EventLoop loop;
    /** For each get or put that is under way, what cuts it short. */
    private final Set<Runnable> users = new LinkedHashSet<>();

    private volatile boolean isClosed;

    SharedRegion(EventLoop loop, long key, Span memory, Access access) {
        this.loop = loop;
        this.key = key;
        this.memory = memory;
        this.access = access;
        this.ended = new ReadOnlyFuture<>(loop);
    }

    @Override
    public long key() {
        return key;
    }

    @Override
    public long size() {
        return memory.size();
    }

    @Override
    public CompletableFuture<Void> close() {
        isClosed = true;
        if (!loop.offer(this::stopUsers)) {
            ended.succeed();
        }
        return ended;
    }

    boolean isClosed() {
        return isClosed;
    }

    void addUser(Runnable stop) {
        users.add(stop);
    }

    void removeUser(Runnable stop) {
        users.remove(stop);
        if (isClosed && users.isEmpty()) {
            ended.succeed();
        }
    }

    /** Says that the session is over, so that nothing touches the memory. */
    void discard() {
        isClosed = true;
        users.clear();
        ended.succeed();
    }

    private void stopUsers() {
        List.copyOf(users).forEach(Runnable::run);
        if (users.isEmpty()) {
            ended.succeed();
        }
    }
}
