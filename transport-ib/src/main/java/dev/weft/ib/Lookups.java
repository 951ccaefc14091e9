package dev.weft.ib;

import dev.weft.spi.TransportException;
import dev.weft.verbs.AddressHandle;
import dev.weft.verbs.AddressVector;
import dev.weft.verbs.VerbsException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Makes an adapter's address handles. On RoCE that waits a second for a peer that does not answer ARP. So it happens on
 * threads that do nothing else, and all who want the same way share one look-up. Worker's thread only.
 */
final class Lookups implements AutoCloseable {
    static final int MOST_AT_ONCE = 32;

    private static final long IDLE_SECONDS = 5;

    private record Waiter(
            Route route, BooleanSupplier isWanted, Consumer<AddressHandle> onFound, Consumer<IOException> onFailure) {}

    private final Adapter adapter;
    private final Map<AddressVector, List<Waiter>> waiters = new HashMap<>();
    private final ArrayDeque<AddressVector> notStarted = new ArrayDeque<>();
    private final ExecutorService threads = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, "weft-ib-lookup");
                thread.setDaemon(true);
                return thread;
            });

    Lookups(Adapter adapter) {
        this.adapter = adapter;
    }

    /**
     * Calls one of the consumers later, unless the adapter closes or the way is no longer wanted when its turn comes.
     * The handle is lent for the call.
     */
    void find(Route route, BooleanSupplier isWanted, Consumer<AddressHandle> onFound, Consumer<IOException> onFailure) {
        AddressVector vector = adapter.environment.vector(route);
        if (!waiters.containsKey(vector)) {
            notStarted.add(vector);
        }
        waiters.computeIfAbsent(vector, same -> new ArrayList<>()).add(new Waiter(route, isWanted, onFound, onFailure));
        startSome();
    }

    private void startSome() {
        while (!notStarted.isEmpty() && waiters.size() - notStarted.size() < MOST_AT_ONCE) {
            AddressVector vector = notStarted.remove();
            if (Objects.requireNonNull(waiters.get(vector)).stream()
                    .anyMatch(waiter -> waiter.isWanted().getAsBoolean())) {
                threads.execute(() -> lookUp(vector));
            } else {
                waiters.remove(vector);
            }
        }
    }

    /** Off the worker. */
    private void lookUp(AddressVector vector) {
        Runnable next;
        try {
            AddressHandle handle = adapter.device.createHandle(vector);
            next = () -> {
                finish(vector, waiter -> waiter.onFound().accept(handle));
                adapter.device.releaseHandle(handle);
            };
        } catch (IOException e) {
            next = () -> finish(vector, waiter -> waiter.onFailure().accept(explain(waiter.route(), e)));
        }
        adapter.environment.worker().execute(next);
    }

    private void finish(AddressVector vector, Consumer<Waiter> tell) {
        List<Waiter> told = waiters.remove(vector);
        startSome();
        for (int i = 0; told != null && i < told.size() && adapter.isOpen(); i++) {
            tell.accept(told.get(i));
        }
    }

    private IOException explain(Route route, IOException failure) {
        return failure instanceof VerbsException
                ? new TransportException(
                        adapter.name() + " finds no way to " + route.remoteEnd() + " (" + failure.getMessage() + ")",
                        route.remote().isRoce() ? "check that the peer answers a ping from " + route.localEnd() : "",
                        failure)
                : failure;
    }

    @Override
    public void close() {
        waiters.clear();
        notStarted.clear();
        threads.shutdown();
    }
}
