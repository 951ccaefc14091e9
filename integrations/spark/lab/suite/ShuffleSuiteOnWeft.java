import org.apache.spark.ShuffleSuite;
import org.scalatest.tools.Runner;

/** Spark's own tests of the shuffle, with the plugin. Arguments go to ScalaTest. */
public final class ShuffleSuiteOnWeft extends ShuffleSuite {
    public ShuffleSuiteOnWeft() {
        conf().set("spark.plugins", "dev.weft.spark.WeftPlugin");
        // Its executors share a host, and would read each other's files.
        conf().set("spark.shuffle.readHostLocalDisk", "false");
        for (String key :
                new String[] {"spark.executor.extraClassPath", "spark.executor.extraJavaOptions", "spark.ui.enabled"}) {
            conf().set(key, System.getProperty(key));
        }
    }

    public static void main(String[] args) {
        System.setProperty("spark.test.home", System.getenv("SPARK_HOME"));
        String[] all = java.util.Arrays.copyOf(new String[] {"-oWD", "-s", "ShuffleSuiteOnWeft"}, 3 + args.length);
        System.arraycopy(args, 0, all, 3, args.length);
        System.exit(Runner.run(all) ? 0 : 1);
    }
}
