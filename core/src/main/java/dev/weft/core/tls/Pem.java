package dev.weft.core.tls;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Hands the blocks of a PEM file to the JDK, which decodes them. Faults are a {@code SettingsException}. */
final class Pem {
    private static final String BEGIN = "-----BEGIN ";
    private static final Pattern BLOCK =
            Pattern.compile(BEGIN + "([^-]+)-----(?:((?:[^-]++|-(?!----))*+)-----END \\1-----)?");
    private static final String REENCRYPT = "convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc";

    private static final int SEQUENCE = 0x30;
    private static final int OCTET_STRING = 0x04;
    private static final byte[] VERSION_0 = HexFormat.of().parseHex("020100");
    private static final byte[] RSA_ENCRYPTION = HexFormat.of().parseHex("06092a864886f70d0101010500");
    private static final byte[] EC_PUBLIC_KEY = HexFormat.of().parseHex("06072a8648ce3d0201");

    private record Block(String label, String body) {}

    private final TlsFile file;
    private final List<Block> blocks = new ArrayList<>();

    Pem(TlsFile file) {
        this.file = file;
        Matcher block = BLOCK.matcher(textOf(file));
        while (block.find()) {
            if (block.group(2) == null) {
                throw file.problem("one of its PEM blocks has no END line, so it may be half written");
            }
            blocks.add(new Block(block.group(1), block.group(2)));
        }
    }

    static boolean isPem(TlsFile file) {
        return textOf(file).contains(BEGIN);
    }

    private static String textOf(TlsFile file) {
        return new String(file.content(), StandardCharsets.ISO_8859_1);
    }

    /** Returns at least one. */
    List<X509Certificate> certificates() {
        List<X509Certificate> found = new ArrayList<>();
        for (Block block : blocks) {
            try {
                if (block.label().equals("CERTIFICATE")) {
                    found.add((X509Certificate) CertificateFactory.getInstance("X.509")
                            .generateCertificate(new ByteArrayInputStream(decode(block))));
                }
            } catch (CertificateException e) {
                throw file.problem("its certificate " + (found.size() + 1) + " cannot be read: " + e.getMessage());
            }
        }
        if (found.isEmpty()) {
            throw file.problem("it holds no PEM certificate, which starts with " + BEGIN + "CERTIFICATE-----");
        }
        return found;
    }

    boolean hasKey() {
        return keyBlock().isPresent();
    }

    private Optional<Block> keyBlock() {
        return blocks.stream()
                .filter(block -> block.label().endsWith("PRIVATE KEY"))
                .findFirst();
    }

    /** Returns the private key, unless it is damaged or of another kind than {@code partner}. */
    Optional<PrivateKey> keyLike(PublicKey partner) throws GeneralSecurityException, IOException {
        Block block = keyBlock()
                .orElseThrow(() ->
                        file.problem("it holds no PEM private key, which starts with " + BEGIN + "PRIVATE KEY-----"));
        if (block.body().contains("Proc-Type:")) {
            throw file.problem("its key is encrypted in OpenSSL's legacy way; " + REENCRYPT);
        }
        byte[] encoded = decode(block);
        PKCS8EncodedKeySpec spec = switch (block.label()) {
            case "PRIVATE KEY" -> new PKCS8EncodedKeySpec(encoded);
            case "ENCRYPTED PRIVATE KEY" -> decrypt(encoded);
            case "RSA PRIVATE KEY", "EC PRIVATE KEY" -> inPkcs8(encoded, partner);
            default ->
                throw file.problem("TLS 1.3 cannot use its " + block.label() + "; make an EC or RSA key with openssl");
        };
        try {
            return Optional.of(KeyFactory.getInstance(partner.getAlgorithm()).generatePrivate(spec));
        } catch (InvalidKeySpecException e) {
            return Optional.empty();
        }
    }

    private byte[] decode(Block block) {
        try {
            return Base64.getDecoder().decode(block.body().replaceAll("\\s", ""));
        } catch (IllegalArgumentException e) {
            throw file.problem("its " + block.label() + " is not in Base64, so it is damaged");
        }
    }

    private PKCS8EncodedKeySpec decrypt(byte[] encoded) {
        EncryptedPrivateKeyInfo info;
        Cipher cipher;
        try {
            info = new EncryptedPrivateKeyInfo(encoded);
            AlgorithmParameters parameters = info.getAlgParameters();
            // For PBES2, only the parameters name the cipher.
            String name = parameters.getAlgorithm().equals("PBES2") ? parameters.toString() : info.getAlgName();
            cipher = Cipher.getInstance(name);
            cipher.init(
                    Cipher.DECRYPT_MODE,
                    SecretKeyFactory.getInstance(name).generateSecret(new PBEKeySpec(file.password())),
                    parameters);
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw file.hasPassword()
                    ? file.problem("Java cannot decrypt its key (" + e.getMessage() + "); " + REENCRYPT)
                    : file.wrongPassword();
        }
        try {
            return info.getKeySpec(cipher);
        } catch (InvalidKeySpecException e) {
            throw file.wrongPassword();
        }
    }

    /** The JDK reads PKCS#1 and SEC1 keys only inside PKCS#8, which puts a version and the algorithm before them. */
    private static PKCS8EncodedKeySpec inPkcs8(byte[] key, PublicKey partner)
            throws GeneralSecurityException, IOException {
        byte[] algorithm = der(SEQUENCE, RSA_ENCRYPTION);
        if (partner instanceof ECPublicKey point) {
            AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
            curve.init(point.getParams());
            algorithm = der(SEQUENCE, EC_PUBLIC_KEY, curve.getEncoded());
        }
        return new PKCS8EncodedKeySpec(der(SEQUENCE, VERSION_0, algorithm, der(OCTET_STRING, key)));
    }

    private static byte[] der(int tag, byte[]... parts) {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            content.writeBytes(part);
        }
        int size = content.size();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (size > 0xff) {
            out.write(0x82);
            out.write(size >> 8);
        } else if (size > 0x7f) {
            out.write(0x81);
        }
        out.write(size);
        out.writeBytes(content.toByteArray());
        return out.toByteArray();
    }
}
