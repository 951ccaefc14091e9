package dev.weft.verbs;

/**
 * A device's capabilities and limits.
 *
 * @param vendorId its maker's IEEE number
 * @param capabilityFlags its {@code IBV_DEVICE_*} bits
 * @param portCount how many ports it has
 * @param maxQueueDepth the most requests in one queue of a pair
 * @param maxCompletions the most entries of a completion queue
 * @param maxReads the most RDMA reads that one pair can have under way, in each direction
 */
public record DeviceAttributes(
        int vendorId, int capabilityFlags, int portCount, int maxQueueDepth, int maxCompletions, int maxReads) {
    private static final int SOFT_ROCE = 0xffffff;

    /** Returns whether it claims to have {@link MemoryWindow}s. Its driver library may still refuse to make one. */
    public boolean hasWindows() {
        return (capabilityFlags & Abi.DEVICE_MEM_WINDOW_TYPE_2) != 0;
    }

    /** Returns false if a window's key opens the whole of its region, as with Soft-RoCE. */
    public boolean checksWindowBounds() {
        return vendorId != SOFT_ROCE;
    }

    /** Returns whether {@link QueuePair#createFlow} can work. */
    public boolean hasFlowSteering() {
        return (capabilityFlags & Abi.DEVICE_MANAGED_FLOW_STEERING) != 0;
    }
}
