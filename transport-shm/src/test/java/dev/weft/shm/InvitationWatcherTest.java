package dev.weft.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(value = OS.LINUX, disabledReason = "shm needs Linux")
class InvitationWatcherTest {
    private static final long LISTENER = 1;
    private static final long DIALLER = 2;

    @Test
    void anInvitationThatMeetsAFullHeapIsDeliveredAgain(@TempDir Path directory) throws Exception {
        AtomicBoolean heapIsFull = new AtomicBoolean(true);
        CompletableFuture<Invitation> delivered = new CompletableFuture<>();
        Claim dialler = Claim.take(directory, DIALLER);
        try (dialler;
                InvitationWatcher watcher = InvitationWatcher.open(directory)) {
            watcher.add(LISTENER, invitation -> {
                if (heapIsFull.getAndSet(false)) {
                    throw new OutOfMemoryError("thrown by the test");
                }
                delivered.complete(invitation);
            });
            Invitation draft = new Invitation(directory, LISTENER, DIALLER, true);
            draft.create();
            assertEquals(draft.publish(), delivered.get());
        }
    }
}
