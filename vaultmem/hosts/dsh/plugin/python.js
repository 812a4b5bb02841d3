// How Python is started.
import { tmpdir } from 'node:os'

// An allow-list, so that no API key reaches the child.
const PASSED_ON = new RegExp(
  '^(PATH|PATHEXT|HOME|USER|USERNAME|LOGNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA|PROGRAMDATA' +
    '|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|TEMP|TMP|TMPDIR|TZ|LANG|LC_\\w+|XDG_\\w+' +
    '|PYTHONPATH|PYTHONUSERBASE|(DY)?LD_LIBRARY_PATH|GIT_(AUTHOR|COMMITTER)_(NAME|EMAIL))$',
  'i',
)

/** @param {RegExp} [more] Other names to pass on. @returns {NodeJS.ProcessEnv} */
export const environment = more =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name) || more?.test(name)))

/** With -P, a `vaultmem` folder in the working directory is not imported in place of ours. @param {string} module */
export const moduleArguments = module => ['-P', '-X', 'utf8', '-m', module]

/** @param {{python: string, home: string}} binding @param {string} folder The folder that holds the binding. */
export const engineCommand = (binding, folder) => ({
  program: binding.python,
  args: [...moduleArguments('vaultmem.hosts.dsh.server'), folder],
  options: { cwd: tmpdir(), env: { ...environment(), VAULTMEM_HOME: binding.home }, windowsHide: true },
})
