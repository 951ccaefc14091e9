package dev.weft.raweth.flow;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlowRuleTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "any",
                "dst-mac 02:00:00:00:00:00/ff:ff:ff:00:00:00 ether-type 0x88b5 vlan-id 7 vlan-pcp 4/4",
                "src-ip4 10.0.0.0/255.0.0.0 tos 0x28/0xfc protocol 17 dst-port 4096/61440",
                "dst-ip6 0:0:0:0:0:ffff:a00:1 flow-label 0x0abcde"
            })
    void aPrintedRuleReadsBack(String text) {
        assertEquals(text, FlowRule.parse(text).toString());
    }

    @Test
    void aPrefixLengthIsAMask() {
        assertEquals(FlowRule.parse("src-ip4 10.0.0.0/255.240.0.0"), FlowRule.parse(" src-ip4  10.1.2.3/12 "));
    }

    @ParameterizedTest
    @CsvSource({
        "port 1, is not one of the fields",
        "dst-port, needs exactly one value",
        "dst-port 65536, from 0 to 65535",
        "dst-port 1/0, selects no bits",
        "src-ip4 ::1, needs an IPv4 address",
        "src-ip4 10.0.0.256, is not an IPv4 or IPv6 address",
        "src-ip4 10.0.0.1 dst-ip6 ::1, no frame can match",
        "ether-type 0x88b5 tos 1, no frame can match",
        "protocol 1 dst-port 1, no frame can match"
    })
    void aBadRuleIsRefusedWithItsCause(String text, String cause) {
        String message = assertThrows(IllegalArgumentException.class, () -> FlowRule.parse(text))
                .getMessage();
        assertTrue(message.contains(cause), message);
    }
}
