// The admin token, which all panels share for as long as the browser's tab is open.

const STORE = "tickwright.token";

export const keptToken = () => sessionStorage.getItem(STORE);

/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(STORE, token);

export const dropToken = () => sessionStorage.removeItem(STORE);
