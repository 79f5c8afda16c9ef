package io.tailrace.core.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the small files that users write. */
public final class TextFiles {
    /** Reads JSON as people write it, with comments and trailing commas. */
    public static final JsonFactory JSON = new JsonFactoryBuilder()
            .enable(
                    JsonReadFeature.ALLOW_JAVA_COMMENTS,
                    JsonReadFeature.ALLOW_YAML_COMMENTS,
                    JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();

    private static final int MAX_BYTES = 1 << 20;

    private TextFiles() {}

    /** A UTF-8 file of at most 1 MB, less its byte order mark. */
    public static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return decode(readBytes(in));
        }
    }

    /** The rest of a file, which may be at most 1 MB. */
    public static byte[] readBytes(InputStream in) throws IOException {
        byte[] bytes = in.readNBytes(MAX_BYTES + 1);
        if (bytes.length > MAX_BYTES) {
            throw new IOException("it is larger than 1 MB; check the path");
        }
        return bytes;
    }

    /** UTF-8 text, less its byte order mark. */
    public static String decode(byte[] bytes) throws CharacterCodingException {
        String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        if (text.indexOf('\0') >= 0) {
            throw new CharacterCodingException();
        }
        return text.startsWith("\uFEFF") ? text.substring(1) : text;
    }

    /** The cause and remedy of a failure to read or write a file. */
    public static String why(Exception failure) {
        if (failure instanceof NoSuchFileException) {
            return "it does not exist; check the path";
        }
        if (failure instanceof AccessDeniedException) {
            return "permission is denied; give this user access";
        }
        if (failure instanceof CharacterCodingException) {
            return "it is not UTF-8; save it as UTF-8";
        }
        return String.valueOf(failure.getMessage());
    }
}
