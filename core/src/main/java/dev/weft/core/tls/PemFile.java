package dev.weft.core.tls;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** The certificates and the key in a PEM file, as Bouncy Castle reads them. Faults are a {@code SettingsException}. */
final class PemFile {
    private final TlsFile file;

    PemFile(TlsFile file) {
        this.file = file;
    }

    /** Returns at least one. */
    List<X509Certificate> certificates() {
        List<X509Certificate> found = new ArrayList<>();
        try (PEMParser blocks = blocks(PEMParser.TYPE_CERTIFICATE::equals)) {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            for (PemObject block = blocks.readPemObject(); block != null; block = blocks.readPemObject()) {
                found.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(block.getContent())));
            }
        } catch (CertificateException e) {
            throw file.problem("its certificate " + (found.size() + 1) + " cannot be read: " + e.getMessage());
        } catch (IOException | RuntimeException e) {
            throw file.problem("it is damaged or half written: " + e.getMessage());
        }
        if (found.isEmpty()) {
            throw file.problem("it holds no PEM certificate, which starts with -----BEGIN CERTIFICATE-----");
        }
        return found;
    }

    /** Returns the first private key, if there is one. */
    Optional<PKCS8EncodedKeySpec> key() {
        try {
            Object key = firstKey();
            if (key == null) {
                return Optional.empty();
            } else if (key instanceof PKCS8EncryptedPrivateKeyInfo encrypted) {
                return Optional.of(decrypt(encrypted));
            }
            Object plain = key instanceof PEMEncryptedKeyPair encrypted ? decrypt(encrypted) : key;
            PrivateKeyInfo info = plain instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : (PrivateKeyInfo) plain;
            return Optional.of(new PKCS8EncodedKeySpec(info.getEncoded()));
        } catch (IOException e) {
            throw file.problem("its private key is damaged, half written or not one for TLS: " + e.getMessage());
        }
    }

    private @Nullable Object firstKey() throws IOException {
        try (PEMParser blocks = blocks(label -> label.endsWith(PEMParser.TYPE_PRIVATE_KEY))) {
            return blocks.readObject();
        } catch (RuntimeException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** Editors add byte-order marks and indents, and a file may hold blocks of kinds that the parser refuses. */
    private PEMParser blocks(Predicate<String> isWanted) {
        String text = new String(file.content(), StandardCharsets.UTF_8)
                .replace("\uFEFF", "")
                .lines()
                .map(String::strip)
                .collect(Collectors.joining("\n"));
        return new PEMParser(new StringReader(text)) {
            @Override
            public @Nullable PemObject readPemObject() throws IOException {
                PemObject block = super.readPemObject();
                while (block != null && !isWanted.test(block.getType())) {
                    block = super.readPemObject();
                }
                return block;
            }
        };
    }

    private PEMKeyPair decrypt(PEMEncryptedKeyPair key) {
        try {
            return key.decryptKeyPair(new BcPEMDecryptorProvider(file.password()));
        } catch (IOException | RuntimeException e) {
            throw file.wrongPassword();
        }
    }

    /** Bouncy Castle would need its whole security provider for this. */
    private PKCS8EncodedKeySpec decrypt(PKCS8EncryptedPrivateKeyInfo key) {
        try {
            EncryptedPrivateKeyInfo info = new EncryptedPrivateKeyInfo(key.getEncoded());
            return info.getKeySpec(cipherFor(info));
        } catch (InvalidKeySpecException e) {
            throw file.wrongPassword();
        } catch (GeneralSecurityException | IOException | RuntimeException e) {
            throw file.hasPassword()
                    ? file.problem("Java cannot decrypt its key (" + e.getMessage()
                            + "); convert it with openssl pkcs8 -topk8 -v2 aes-256-cbc")
                    : file.wrongPassword();
        }
    }

    private Cipher cipherFor(EncryptedPrivateKeyInfo info) throws GeneralSecurityException {
        AlgorithmParameters parameters = info.getAlgParameters();
        // For PBES2, only the parameters name the cipher.
        String name = parameters.getAlgorithm().equals("PBES2") ? parameters.toString() : info.getAlgName();
        Cipher cipher = Cipher.getInstance(name);
        cipher.init(
                Cipher.DECRYPT_MODE,
                SecretKeyFactory.getInstance(name).generateSecret(new PBEKeySpec(file.password())),
                parameters);
        return cipher;
    }
}
