package dev.weft.tcp;

import dev.weft.testkit.TransportContract;

class TcpContractTest extends TransportContract {
    @Override
    protected String transport() {
        return "tcp";
    }

    @Override
    protected String listenUri() {
        return "tcp://127.0.0.1:0";
    }
}
