package dev.weft.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.it.harness.Command;
import dev.weft.it.harness.Jdks;
import dev.weft.linux.Errno;
import dev.weft.linux.HotCall;
import dev.weft.linux.Libc;
import dev.weft.linux.Linux;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Hot native calls work on every installed JDK, and by the route that it has. */
class HotCallsTest {
    @Test
    void jdk22AndLaterLeaveJnaOut() throws IOException {
        assumeTrue(Linux.problem().isEmpty(), "needs Linux");
        for (Path jdk : Jdks.all()) {
            String out = Command.java(Caller.class)
                    .onJdk(jdk)
                    .jvmOptions("-verbose:class")
                    .run()
                    .expectStatus(0)
                    .expectText("called")
                    .out();
            assertEquals(out.contains("called before 22"), out.contains("dev.weft.linux.FfiRoute "), jdk::toString);
        }
    }

    static final class Caller {
        private Caller() {}

        public static void main(String[] args) {
            assertEquals(5_000_000_000L, HotCall.inLibc("labs").call(-5_000_000_000L, 0));
            HotCall mmap = HotCall.inLibc("mmap");
            int anonymous = Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS;
            assertEquals(0, mmap.call(0, 1, Libc.PROT_READ, anonymous, -1, 0) % 4096);
            // Only the sixth argument is wrong.
            assertEquals(-1, mmap.call(0, 1, Libc.PROT_READ, anonymous, -1, 1));
            // The JVM may overwrite the number now and then.
            int errno = 0;
            for (int tries = 0; tries < 10 && errno != Errno.EINVAL; tries++) {
                mmap.call(0, 1, Libc.PROT_READ, anonymous, -1, 1);
                errno = HotCall.likelyErrno();
            }
            assertEquals(Errno.EINVAL, errno);
            System.out.println(Runtime.version().feature() < 22 ? "called before 22" : "called");
        }
    }
}
