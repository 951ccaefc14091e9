package dev.weft.verbs;

/**
 * The state of a port.
 *
 * @param isActive whether it carries traffic
 * @param isEthernet whether its link layer is Ethernet rather than InfiniBand
 * @param activeMtu its RDMA MTU in bytes
 * @param requiresGlobalRoute whether every packet needs a global route header
 */
public record PortAttributes(boolean isActive, boolean isEthernet, int activeMtu, boolean requiresGlobalRoute) {}
