package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.weft.it.harness.Command;
import dev.weft.it.harness.Jdks;
import dev.weft.linux.HotCalls;
import dev.weft.linux.Linux;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Hot native calls work on every installed JDK, and by the route that it has. */
class HotCallsTest {
    @Test
    void jdk22AndLaterLeaveJnaOut() throws IOException {
        assumeTrue(Linux.problem().isEmpty(), "needs Linux");
        for (Path jdk : Jdks.all()) {
            String[] said = Command.java(Caller.class)
                    .onJdk(jdk)
                    .run()
                    .expectStatus(0)
                    .out()
                    .strip()
                    .split(" ", -1);
            assertEquals("5000000000", said[1], jdk::toString);
            assertEquals(Integer.parseInt(said[0]) >= 22 ? "A" : "a", said[2], jdk::toString);
        }
    }

    static final class Caller {
        private Caller() {}

        static native long labs(long value);

        static native int tolower(int letter);

        public static void main(String[] args) throws Throwable {
            Native.register(Caller.class, Platform.C_LIBRARY_NAME);
            MethodHandle labs = HotCalls.toLibc(MethodHandles.lookup(), "labs");
            // The address is that of another function than JNA's, so the result shows the route.
            long toupper = Pointer.nativeValue(
                    NativeLibrary.getInstance(Platform.C_LIBRARY_NAME).getFunction("toupper"));
            MethodHandle telltale = HotCalls.toAddress(MethodHandles.lookup(), "tolower", toupper);
            System.out.println(Runtime.version().feature() + " " + (long) labs.invokeExact(-5_000_000_000L) + " "
                    + (char) (int) telltale.invokeExact((int) 'a'));
        }
    }
}
