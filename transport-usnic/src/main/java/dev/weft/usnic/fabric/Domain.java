package dev.weft.usnic.fabric;

import static dev.weft.usnic.fabric.Abi.*;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;
import dev.weft.usnic.UsnicDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * An open device: a fabric with one domain. On a usNIC each domain takes a whole virtual function, so as many endpoints
 * share one as the function has queues for. Those are for the {@link ControlThread} only.
 */
final class Domain {
    private static final List<Domain> SHARED = new ArrayList<>();

    final Fid fabric;
    final String device;
    final Fid fid;
    private final int vectorType;
    private final long capacity;
    private int endpoints;
    private int users;

    private Domain(Libfabric library, Pointer info, boolean isUsnic) throws IOException {
        device = Offer.read(info).device();
        vectorType = info.getPointer(FI_INFO__DOMAIN_ATTR).getInt(FI_DOMAIN_ATTR__AV_TYPE);
        fabric = library.openFabric(info);
        try {
            capacity = isUsnic
                    ? endpointsPerFunction(UsnicExtensions.describe(fabric).resources())
                    : 1;
            fid = fabric.open("fi_domain", FID_FABRIC__OPS, FI_OPS_FABRIC__DOMAIN, info);
        } catch (IOException | RuntimeException e) {
            fabric.close();
            throw e;
        }
    }

    /** A domain must not span functions: its queues share an interrupt, which is unmapped with the first function. */
    private static long endpointsPerFunction(UsnicDevice.Resources resources) {
        return Math.min(resources.qpPerVf(), resources.cqPerVf() / 2);
    }

    /** Returns a domain with room for one more endpoint, which must {@link #leave} it. */
    static Domain join(Libfabric library, Pointer info, boolean isUsnic) throws IOException {
        Domain domain = isUsnic ? shared(library, info) : new Domain(library, info, false);
        domain.endpoints++;
        domain.retain();
        return domain;
    }

    private static Domain shared(Libfabric library, Pointer info) throws IOException {
        String device = Offer.read(info).device();
        SHARED.removeIf(domain -> domain.users == 0);
        for (Domain domain : SHARED) {
            if (domain.fabric.library().equals(library)
                    && domain.device.equals(device)
                    && domain.endpoints < domain.capacity) {
                return domain;
            }
        }
        Domain domain = new Domain(library, info, true);
        SHARED.add(domain);
        return domain;
    }

    void leave() {
        endpoints--;
        release();
    }

    /** Keeps it open until {@link #release}. */
    void retain() {
        users++;
    }

    void release() {
        if (--users == 0) {
            fid.close();
            fabric.close();
        }
    }

    Fid openVector(long flags) throws IOException {
        try (Memory attributes = Structs.zeroed()) {
            attributes.setInt(FI_AV_ATTR__TYPE, vectorType);
            attributes.setLong(FI_AV_ATTR__FLAGS, flags);
            return fid.open("fi_av_open", FID_DOMAIN__OPS, FI_OPS_DOMAIN__AV_OPEN, attributes);
        }
    }
}
