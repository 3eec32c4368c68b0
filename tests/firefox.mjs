// Playwright drives only its own build of Firefox, so the tests start Debian's with Puppeteer.

/** For `puppeteer.launch`. Whatever Firefox asks for of its own accord ends at the test's server.
 * @param {string} host @param {number} port */
export const firefoxOptions = (host, port) => ({
  browser: /** @type {const} */ ("firefox"),
  timeout: 90_000,
  env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" }, // or it ignores the first of the preferences
  extraPrefsFirefox: {
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "network.captive-portal-service.enabled": false,
    "network.dns.disabled": true,
    "network.proxy.type": 1,
    "network.proxy.http": host,
    "network.proxy.http_port": port,
    "network.proxy.ssl": host,
    "network.proxy.ssl_port": port,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
  },
});
