package dev.weft.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

    /** Sets the nice value of the compilers. Without the right to lower it, it stays as it is. */
    static void reniceCompilers(long pid, int nice) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("renice", "--priority", Integer.toString(nice), "-p"));
        threads(pid, true).forEach(thread -> command.add(thread.getFileName().toString()));
        new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start()
                .waitFor();
    }

    private static long sum(long pid, boolean compilers) throws IOException {
        long nanos = 0;
        for (Path thread : threads(pid, compilers)) {
            String times = read(thread, "schedstat");
            nanos += times.isEmpty() ? 0 : Long.parseLong(times.substring(0, times.indexOf(' ')));
        }
        return nanos;
    }

    private static List<Path> threads(long pid, boolean compilers) throws IOException {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> threads = Files.list(Path.of("/proc", Long.toString(pid), "task"))) {
            for (Path thread : threads.toList()) {
                if (read(thread, "comm").contains(" Compiler") == compilers) {
                    found.add(thread);
                }
            }
        }
        return found;
    }

    /** Returns nothing if the thread has ended. */
    private static String read(Path thread, String file) throws IOException {
        try {
            return Files.readString(thread.resolve(file));
        } catch (IOException e) {
            if (Files.exists(thread)) {
                throw e;
            }
            return "";
        }
    }
}
