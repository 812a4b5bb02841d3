// Setting a package up from the settings page. Nothing is run or downloaded until the person asks.
import { binding, bindingFolder, loadBinding, packageRoot } from './installed.js'
import { INSTALL_UV, Installer, NoInstaller } from './installer.js'
import { moduleArguments } from './python.js'

export class Setup {
  #installer = new Installer(packageRoot, bindingFolder)
  #isInstalling = false
  #isChoosing = false
  /** Why the last installation failed. @type {{failure?: string, uvCommand?: string}} */
  #outcome = {}

  /**
   * @param {{name: string, dir: string, home: string}} profile
   * @param {import('./engine.js').Engine} engine
   * @param {() => void} onBound
   */
  constructor(profile, engine, onBound) {
    this.profile = profile
    this.engine = engine
    this.onBound = onBound
  }

  /** @param {any} ctx */
  serve(ctx) {
    ctx.effect(() => () => this.#installer.cancel())
    // The person has agreed once already, and an upgraded package needs the engine of its own version.
    const installed = this.#installer.installedDigest
    if (installed && installed !== this.#installer.sourceDigest) this.#install({ everything: false })

    const routes = {
      setup: { GET: () => this.#state(), POST: () => (this.#install({ everything: true }), this.#state()) },
      'setup-vault': {
        GET: language => this.#ask({ language }),
        POST: async (language, request) => this.#choose(language, await request.json()),
      },
    }
    ctx.inject(['connection'], web => {
      for (const [route, handlers] of Object.entries(routes)) {
        const fetch = request => respond(handlers[request.method], request)
        const methods = Object.keys(handlers)
        web.connection.fetch.register({ path: `/api/vaultmem/${route}`, methods, requestBody: 'buffered', fetch })
      }
    })
  }

  #state() {
    const { step, lines, installedDigest } = this.#installer
    if (this.#isInstalling) return { stage: 'installing', step, lines }
    return { stage: binding ? 'ready' : installedDigest ? 'vault' : 'engine', ...this.#outcome }
  }

  /** @param {{everything: boolean}} options */
  async #install(options) {
    if (this.#isInstalling) return
    this.#isInstalling = true
    this.#outcome = {}
    try {
      const install = () => this.#installer.install(options)
      await (binding ? this.engine.holdDuring(install) : install())
    } catch (error) {
      this.#outcome = error instanceof NoInstaller ? { uvCommand: INSTALL_UV } : { failure: error.message }
    }
    this.#isInstalling = false
  }

  /** @param {string} language @param {{vault?: string, imports?: string[]}} choice */
  async #choose(language, { vault, imports }) {
    if (this.#isChoosing) return { remarks: [] } // from a second window
    const bind = async () => {
      const answer = await this.#ask({ language, vault: vault ?? '', imports })
      loadBinding(this.profile.dir)
      return answer
    }
    this.#isChoosing = true
    try {
      if (binding) return await this.engine.holdDuring(bind)
      const answer = await bind()
      if (binding) this.onBound()
      return answer
    } finally {
      this.#isChoosing = false
    }
  }

  /** @param {object} request */
  async #ask(request) {
    const lines = []
    const { VAULTMEM_HOME, VAULTMEM_VAULT } = process.env
    await this.#installer.run([this.#installer.python, ...moduleArguments('vaultmem.hosts.dsh.choose_vault')], {
      input: JSON.stringify({ ...request, profile: this.profile.name }),
      env: { DSH_HOME: this.profile.home, VAULTMEM_HOME, VAULTMEM_VAULT },
      onLine: line => lines.push(line),
    })
    const answer = lines.findLast(line => line.startsWith('{'))
    return answer ? JSON.parse(answer) : { error: lines.at(-1) ?? this.#installer.python }
  }
}

/** @param {(language: string | null, request: Request) => any} handler @param {Request} request */
async function respond(handler, request) {
  let answer
  try {
    answer = await handler(new URL(request.url).searchParams.get('language'), request)
  } catch (error) {
    answer = { error: error.message }
  }
  return Response.json(answer, { status: answer.error ? 400 : 200 })
}
