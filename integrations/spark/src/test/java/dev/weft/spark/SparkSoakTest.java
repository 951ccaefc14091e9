package dev.weft.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.weft.spark.Cluster.Job;
import dev.weft.spark.shuffle.FetchOverIb;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real jobs and real faults. Only {@code scripts/soak} runs these. */
class SparkSoakTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"3.5", "4"})
    void resultsEqualThoseOfASparkWithoutThePlugin(String spark) throws Exception {
        String[] steps = {"group:64", "sort:64", "join:16"};
        List<Job> stock = new Cluster(folder.resolve("stock"), spark)
                .option("--with", "sql")
                .run(steps);
        List<Job> weft = new Cluster(folder.resolve("weft"), spark)
                .option("--with", "sql")
                .withWeft()
                .run(steps);
        stock.forEach(Job::assertUndisturbed);
        weft.forEach(Job::assertAllOverWeft);
        assertEquals(steps.length, weft.size());
        assertEquals(
                stock.stream().map(Job::result).toList(),
                weft.stream().map(Job::result).toList());
    }

    @Test
    void aBlockOfMoreThan2GibGoesToDisk() throws Exception {
        List<Job> jobs = new Cluster(folder, "4")
                .withWeft()
                .conf("spark.shuffle.compress=false", "spark.shuffle.checksum.enabled=false")
                .run("block:2100", "stock", "block:2100");
        Job job = jobs.get(0);
        job.assertAllOverWeft();
        assertEquals(1, job.get("remoteBlocks"));
        assertTrue(job.get("remoteBytesToDisk") > Integer.MAX_VALUE, job::toString);
        assertEquals(jobs.get(1).result(), job.result());
    }

    @Test
    void aJobOutlivesAPauseAKilledExecutorAndACutLink() throws Exception {
        Cluster cluster = new Cluster(folder, "4")
                .option("--rate", "200mbit")
                .withWeft()
                .conf("spark.weft.transports=tcp", "spark.weft.interfaces=link2");
        List<Job> jobs = cluster.run("bulk:256", "bulk:256:pause", "bulk:256:kill", "bulk:256", "bulk:256:cut");
        jobs.forEach(job -> assertEquals(jobs.get(0).result(), job.result(), job::toString));
        jobs.get(1).assertAllOverWeft();
        assertNotEquals(0, jobs.get(2).get("repeatedStages"));
        assertTrue(jobs.get(2).get("millis") < 60_000, "the death was noticed only by a time-out: " + jobs.get(2));
        jobs.get(3).assertAllOverWeft();
        assertEquals(1, cluster.log("executor-1", "Shuffle path to executor 2").size());
        jobs.get(4).assertAllOverWeft();
        assertEquals(
                1,
                cluster.log("executor-1", "Serving shuffle blocks at tcp://10.0.1.2:")
                        .size());
    }

    @Test
    void aJobRunsOverSoftRoce() throws Exception {
        assumeAGuestCanRun();
        Cluster cluster = new Cluster(folder.resolve("guest"), "3.5")
                .onSoftRoce()
                .withWeft()
                .conf("spark.weft.transports=ib")
                // Three JVMs share one emulated processor.
                .conf(
                        "spark.weft.probe-timeout=2m",
                        "spark.weft.handshake-timeout=2m",
                        "spark.weft.connect-timeout=5m",
                        "spark.network.timeout=10m",
                        "spark.worker.timeout=600");
        Job job = cluster.run("group:16").get(0);
        job.assertAllOverWeft();
        assertEquals(
                1, cluster.log("executor-0", "Shuffle path to executor 1: ib ").size());
        assertEquals(
                1, cluster.log("executor-1", "Shuffle path to executor 0: ib ").size());
        Job stock = new Cluster(folder.resolve("stock"), "3.5").run("group:16").get(0);
        assertEquals(stock.result(), job.result());
    }

    private static void assumeAGuestCanRun() {
        assumeTrue(
                System.getProperty("os.arch").equals("amd64")
                        && Stream.of("qemu-system-x86_64", "busybox", "cpio", "apt-get", "ibv_devinfo")
                                .allMatch(tool -> Files.exists(Path.of("/usr/bin", tool))),
                "needs Debian on x86-64, with the packages that it-tests/lab/softroce-guest lists");
    }

    /** A job cannot see how its bytes moved, so this is the plugin's client and server alone. */
    @Test
    void blocksCrossSoftRoceByRdmaReads() throws Exception {
        assumeAGuestCanRun();
        Path log = folder.resolve("guest.log");
        Process guest = new ProcessBuilder(
                        System.getProperty("project.root") + "/it-tests/lab/softroce-guest",
                        System.getProperty("java.home") + "/bin/java",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Dweft.probe-timeout=2m",
                        "-Dweft.handshake-timeout=2m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        FetchOverIb.class.getName())
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            assertEquals(0, guest.waitFor(), Files.readString(log));
        } finally {
            guest.destroy();
        }
    }

    @Test
    void aBadSettingGivesOneWarningAndSparksOwnTransport() throws Exception {
        Cluster cluster = new Cluster(folder, "3.5").withWeft().conf("spark.weft.max-lane=2");
        assertFallsBack(cluster, "did you mean 'max-lanes'");
    }

    @Test
    void authenticationWithUnreadableKeysOpensNoPort() throws Exception {
        Cluster cluster = new Cluster(folder, "4")
                .withWeft()
                .conf(
                        "spark.authenticate=true",
                        "spark.authenticate.secret=test",
                        "spark.network.crypto.enabled=true",
                        "spark.weft.tls.key-store=missing.p12",
                        "spark.weft.tls.trust-store=missing.pem");
        assertFallsBack(cluster, "missing.p");
    }

    @Test
    void anExternalShuffleServiceKeepsItsBlocks() throws Exception {
        Cluster cluster = new Cluster(folder, "4").withWeft().conf("spark.shuffle.service.enabled=true");
        assertFallsBack(cluster, "spark.shuffle.service.enabled");
    }

    private static void assertFallsBack(Cluster cluster, String reason) throws Exception {
        Job job = cluster.run("group:16").get(0);
        job.assertUndisturbed();
        assertFalse(job.figures().containsKey("bytesFetched"), job::toString);
        List<String> warnings = cluster.log("driver", "WARN dev.weft");
        assertEquals(1, warnings.size(), warnings::toString);
        assertTrue(warnings.get(0).contains(reason), warnings::toString);
        assertEquals(List.of(), cluster.log("executor-0", "WARN dev.weft"));
        assertEquals(List.of(), cluster.log("executor-0", "Serving shuffle blocks"));
    }

    @Test
    void sparksOwnShuffleSuitePasses() throws Exception {
        Cluster cluster = new Cluster(folder, "4").option("--with", "suite");
        String report = cluster.output();
        assertNotEquals(List.of(), cluster.log("weft", "Shuffle path to executor"));
        assertTrue(report.matches("(?s).*Tests: succeeded [1-9]\\d+, failed 0, canceled 0.*"), report);
    }
}
