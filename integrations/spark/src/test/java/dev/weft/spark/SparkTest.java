package dev.weft.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One small job on each line of Spark, with the finished jar. {@link SparkSoakTest} has the rest. */
class SparkTest {
    @TempDir
    Path folder;

    @Test
    void spark3GivesItsOwnResultOverWeft() throws Exception {
        check(new Cluster(folder, "3.5"));
    }

    @Test
    void spark4DoesSoUnderTlsWhenItAuthenticates() throws Exception {
        Cluster cluster = new Cluster(folder, "4").conf("spark.authenticate=true", "spark.authenticate.secret=test");
        check(cluster);
        assertEquals(1, cluster.log("executor-0", "with TLS").size());
    }

    private static void check(Cluster cluster) throws Exception {
        List<Cluster.Job> jobs = cluster.withWeft().run("group:4", "stock", "group:4");
        jobs.get(0).assertAllOverWeft();
        assertEquals(0, jobs.get(1).get("bytesFetched"));
        assertEquals(jobs.get(1).result(), jobs.get(0).result());
        assertEquals(1, cluster.log("executor-0", "Shuffle path to executor 1").size());
        assertEquals(
                1,
                cluster.log("executor-0", "Serving shuffle blocks at tcp://10.0.1.1:")
                        .size());
        assertEquals(List.of(), cluster.log("driver", "WARN dev.weft"));
    }

    @Test
    void theJarPutsOnlyThePluginOnTheClassPath() throws Exception {
        try (JarFile jar = new JarFile(Cluster.JAR.toFile())) {
            assertEquals(
                    List.of(),
                    jar.stream()
                            .filter(entry -> !entry.isDirectory())
                            .map(JarEntry::getName)
                            .filter(name -> !name.matches("dev/weft/spark/(private/.*|[^/]*)|META-INF/[^/]*"))
                            .toList());
            assertTrue(jar.stream().noneMatch(entry -> entry.getName().matches(".*/(slf4j|netty|scala|apache)/.*")));
        }
    }
}
