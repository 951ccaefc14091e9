package dev.weft.it.harness;

/** Chooses between a test's everyday counts and the long ones of {@code scripts/soak}. */
public final class Soak {
    private Soak() {}

    /** Returns {@code soak} under {@code scripts/soak}, which runs the classes named {@code *SoakTest}. */
    public static int count(int everyday, int soak) {
        return isOn() ? soak : everyday;
    }

    /** Returns whether this is a run of {@code scripts/soak}. */
    public static boolean isOn() {
        return Boolean.getBoolean("soak");
    }
}
