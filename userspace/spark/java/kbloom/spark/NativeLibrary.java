// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads the native library that the jar carries, by way of a temporary file. */
final class NativeLibrary {
	private static final String PLATFORM =
		System.getProperty("os.name") + "-" + System.getProperty("os.arch");
	private static final String FILE = PLATFORM + ".so";

	private static boolean loaded;

	private NativeLibrary() {
	}

	static synchronized void load() {
		if (loaded)
			return;

		try (InputStream library = NativeLibrary.class.getResourceAsStream(FILE)) {
			if (library == null)
				throw new UnsupportedOperationException(
					"this bloom-join jar has no library for " + PLATFORM);
			loadCopy(library);
		} catch (IOException | UnsatisfiedLinkError cause) {
			throw new IllegalStateException(
				"cannot load bloom-join's native library, for which " +
				"java.io.tmpdir must be writable and allow programs: " + cause,
				cause);
		}
		loaded = true;
	}

	private static void loadCopy(InputStream library) throws IOException {
		Path copy = Files.createTempFile("kbloom", ".so");

		try {
			try (OutputStream out = Files.newOutputStream(copy)) {
				library.transferTo(out);
			}
			System.load(copy.toAbsolutePath().toString());
		} finally {
			Files.delete(copy);
		}
	}
}
