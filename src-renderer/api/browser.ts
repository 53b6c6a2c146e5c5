const TOKEN_KEY = 'lakewright-token';

function tokenInAddress(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get('token');
}

/**
 * Moves the server's token from the address bar to this tab's storage. A cookie would also be
 * sent to every other port of the same host.
 */
export function takeToken(): string {
  const token = tokenInAddress();
  if (token) {
    sessionStorage.setItem(TOKEN_KEY, token);
    history.replaceState(null, '', location.pathname);
  }
  // Pasting a restarted server's address changes only the fragment, which loads nothing.
  window.addEventListener('hashchange', () => {
    if (tokenInAddress()) location.reload();
  });
  return sessionStorage.getItem(TOKEN_KEY) ?? '';
}

export function download(url: string, name: string): void {
  const link = document.createElement('a');
  link.href = url;
  link.download = name;
  link.click();
}
