import org.apache.spark.launcher.JavaModuleOptions;

/** Prints the options that Spark's own launcher gives a JVM. */
public final class ModuleOptions {
    private ModuleOptions() {}

    public static void main(String[] args) {
        System.out.println(JavaModuleOptions.defaultModuleOptions());
    }
}
