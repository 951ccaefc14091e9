package dev.weft.verbs;

/** A destination for datagrams. Keep it open until those sent to it have completed. */
public final class AddressHandle extends Resource {
    final ProtectionDomain domain;

    AddressHandle(ProtectionDomain domain, long pointer) {
        super(domain.verbs, pointer, domain);
        this.domain = domain;
    }

    @Override
    void destroy(long pointer) throws VerbsException {
        verbs.check(verbs.exports.ibv_destroy_ah(pointer), "ibv_destroy_ah");
    }
}
