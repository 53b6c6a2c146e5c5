// How the desktop app is packaged. `npm run package` adds the folders, and the Electron to use.

/** @type {import('electron-builder').Configuration} */
export default {
  appId: 'app.lakewright.desktop',
  productName: 'Lakewright',
  artifactName: '${name}-${version}-${os}-${arch}.${ext}',
  icon: 'resources/icon.png',
  // The native modules are N-API, and already in place: nothing is installed or rebuilt.
  beforeBuild: () => false,
  files: [
    'out',
    {
      from: 'node_modules',
      to: 'node_modules',
      filter: ['**/*', '!**/*.d.ts', '!parquet-wasm/{bundler,esm}'],
    },
  ],
  // The system's loader cannot read an archive, and DuckDB's library must lie beside its binding.
  asar: { smartUnpack: false },
  asarUnpack: ['**/*.{node,so,dylib,dll}'],
  electronFuses: {
    runAsNode: false,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    onlyLoadAppFromAsar: true,
    // Electron checks it on macOS and Windows only.
    enableEmbeddedAsarIntegrityValidation: true,
    enableCookieEncryption: true,
    grantFileProtocolExtraPrivileges: false,
    // Flipping a fuse breaks the signature, and Apple silicon runs nothing unsigned.
    resetAdHocDarwinSignature: true,
  },
  linux: {
    // Its other targets download tools, so linux-packages.mjs makes the archive and the .deb.
    target: 'dir',
    // `lakewright` is the command line.
    executableName: 'lakewright-desktop',
  },
  mac: {
    target: ['dmg', 'zip'],
    category: 'public.app-category.developer-tools',
    darkModeSupport: true,
    extendInfo: {
      // For "Open With" and the Dock icon. It never becomes the default for either type.
      CFBundleDocumentTypes: [
        {
          CFBundleTypeName: 'Lake, table, Iceberg metadata file or SQLite catalog',
          CFBundleTypeRole: 'Editor',
          LSHandlerRank: 'Alternate',
          LSItemContentTypes: ['public.folder', 'public.json', 'public.database'],
        },
      ],
    },
  },
  win: { target: ['nsis', 'zip'] },
  nsis: { include: 'resources/installer.nsh' },
};
