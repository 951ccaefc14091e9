package dev.weft.spi;

/**
 * One route of the host.
 *
 * @param device the network device that it leaves from
 * @param destination the addresses that it serves; a length of 0 makes it a default route
 * @param viaGateway whether it leads through a router
 * @param metric its cost; the lowest wins among routes of one length
 */
public record IpRoute(String device, IpPrefix destination, boolean viaGateway, long metric) {}
