package dev.weft.shm;

import dev.weft.testkit.TransportContract;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class ShmContractTest extends TransportContract {
    @Override
    protected String transport() {
        return "shm";
    }

    @Override
    protected String listenUri() {
        return "shm:///";
    }

    @Override
    protected boolean hasRemoteMemory() {
        return true;
    }
}
