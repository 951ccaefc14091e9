package dev.weft.ib;

import dev.weft.NodeBuilder;

class WindowsInGuest extends WindowChecks {
    @Override
    ObservedIb attach(NodeBuilder builder, int adapter) {
        return SoftRoce.attach(builder, adapter);
    }
}
