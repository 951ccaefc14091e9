package dev.weft.verbs;

/**
 * A device's capabilities and limits.
 *
 * @param capabilityFlags its {@code IBV_DEVICE_*} bits
 * @param portCount how many ports it has
 * @param maxQueueDepth the most requests in one queue of a pair
 * @param maxCompletions the most entries of a completion queue
 * @param maxReads the most RDMA reads that one pair can have under way, in each direction
 */
public record DeviceAttributes(
        int capabilityFlags, int portCount, int maxQueueDepth, int maxCompletions, int maxReads) {
    /** Returns whether {@link QueuePair#createFlow} can work. */
    public boolean hasFlowSteering() {
        return (capabilityFlags & Abi.DEVICE_MANAGED_FLOW_STEERING) != 0;
    }
}
