package dev.weft.it.harness;

import java.nio.file.Path;

/** A class-data archive of what the {@code weft} command loads. It takes a third off each of the hundreds of JVMs that tests start. */
final class ClassArchive {
    /** The JVM option that uses it, with {@link Jars#CLASS_PATH} and this JDK. */
    static final String OPTION = "-XX:SharedArchiveFile=" + dump();

    private ClassArchive() {}

    private static Path dump() {
        Path folder = Scratch.folder("classes");
        Path list = folder.resolve("loaded");
        Path archive = folder.resolve("archive");
        archive.toFile().deleteOnExit();
        Command.jvm(Jars.CLASS_PATH)
                .jvmOptions("-XX:DumpLoadedClassList=" + list)
                .with(dev.weft.cli.Main.class.getName(), "check", "--json")
                .set("transports=shm,tcp")
                .run()
                .expectStatus(0);
        Command.jvm(Jars.CLASS_PATH)
                .jvmOptions("-Xshare:dump", "-XX:SharedClassListFile=" + list, "-XX:SharedArchiveFile=" + archive)
                .run()
                .expectStatus(0);
        return archive;
    }
}
