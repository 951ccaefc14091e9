package dev.weft.verbs;

/** A steering rule, which holds until it is closed. */
public final class Flow extends Resource {
    private final Device device;

    Flow(QueuePair pair, Device device, long pointer) {
        super(device.verbs, pointer, pair);
        this.device = device;
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(device.driver.destroyFlow(pointer), "ibv_destroy_flow");
    }
}
