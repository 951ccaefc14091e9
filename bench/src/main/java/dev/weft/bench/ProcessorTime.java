package dev.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A JVM's processor time in nanoseconds, from the scheduler's accounts of its living threads. */
final class ProcessorTime {
    /** The option with the process id of the serving JVM, which {@link JvmPair} adds to each run. */
    static final String SERVER = "bench:server-pid";

    private ProcessorTime() {}

    static long ofCompilers(long pid) throws IOException {
        return sum(pid, true);
    }

    /** Returns that of this JVM and the serving one, without their compilers. */
    static long ofBothEnds(Work work) throws IOException {
        String server = work.option(SERVER, "");
        return (server.isEmpty() ? 0 : sum(Long.parseLong(server), false))
                + sum(ProcessHandle.current().pid(), false);
    }

    private static long sum(long pid, boolean compilers) throws IOException {
        long nanos = 0;
        try (Stream<Path> threads = Files.list(Path.of("/proc", Long.toString(pid), "task"))) {
            for (Path thread : threads.toList()) {
                try {
                    if (Files.readString(thread.resolve("comm")).contains(" Compiler") == compilers) {
                        String times = Files.readString(thread.resolve("schedstat"));
                        nanos += Long.parseLong(times.substring(0, times.indexOf(' ')));
                    }
                } catch (IOException e) {
                    if (Files.exists(thread)) {
                        throw e;
                    }
                }
            }
        }
        return nanos;
    }
}
