package dev.weft.it.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.it.harness.Child;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Namespace;
import dev.weft.it.harness.Wait;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Mapped regions between processes, one of which stops or dies. */
class ShmRegionsTest extends ShmFixture {
    private Child owner;
    private Child writer;
    private int looks;

    @Test
    void closingWaitsForAPeerThatWasStoppedInsideAPut() {
        start("mapped");
        leaveWhileTheWriterIsInsideAPut();
        writer.signal("CONT");
        owner.await("^closed whole");
        writer.await("^stopped by");
        assertEquals("whole 0", look());
    }

    @Test
    void closingEndsWhenSuchAPeerIsKilled() {
        start("mapped");
        leaveWhileTheWriterIsInsideAPut();
        writer.kill();
        owner.await("^closed torn");
    }

    @Test
    void aPeerOutlivesTheOwnerOfWhatItHasMapped() {
        start("mapped");
        owner.kill();
        writer.await("^stopped by dev.weft.WeftException");
        writer.awaitExit().expectStatus(0);
    }

    @Test
    void aPeerInAnotherProcessNamespaceMapsNothing() {
        start("by frames", "unshare", "--pid", "--kill-child");
        owner.tell("close");
        owner.await("^closed");
        writer.await("^stopped by dev.weft.WeftException");
        assertEquals("whole 0", look());
    }

    private void start(String way, String... writersWrapper) {
        Namespace host = container("16m");
        owner = network.start(Command.java(RegionPeer.class).on(host));
        writer = network.start(Command.java(RegionPeer.class, owner.awaitListening())
                .under(writersWrapper)
                .on(host));
        assertEquals("writing " + way, writer.await("^(writing|wrong).*").group());
    }

    private void leaveWhileTheWriterIsInsideAPut() {
        Wait.until(this::stopsInsideAPut, () -> "the writer was never stopped inside a put");
        owner.tell("close");
        owner.tell("leave");
        assertEquals("in use", owner.await("^left, and the region is (.*)").group(1));
    }

    private boolean stopsInsideAPut() {
        writer.signal("STOP");
        File threads = new File("/proc/" + writer.pid() + "/task");
        Wait.until(() -> Arrays.stream(threads.listFiles()).allMatch(ShmRegionsTest::isStopped), writer::toString);
        if (look().equals("torn")) {
            return true;
        }
        writer.signal("CONT");
        return false;
    }

    private static boolean isStopped(File thread) {
        try {
            return Files.readString(thread.toPath().resolve("stat")).contains(") T ");
        } catch (IOException ended) {
            return true;
        }
    }

    private String look() {
        owner.tell("look");
        return owner.await("^looks (.*)", ++looks).group(1);
    }
}
