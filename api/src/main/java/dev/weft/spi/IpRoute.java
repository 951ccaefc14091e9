package dev.weft.spi;

/**
 * One route of the host.
 *
 * @param device the network device that it leaves from. It is empty for an IPv4 route outside the main table, of which
 *     the kernel shows neither the device nor the metric nor the rules that lead to it.
 * @param destination the addresses that it serves; a length of 0 makes it a default route
 * @param viaGateway whether it leads through a router
 * @param metric its cost; the lowest wins among routes of one length
 */
public record IpRoute(String device, IpPrefix destination, boolean viaGateway, long metric) {}
