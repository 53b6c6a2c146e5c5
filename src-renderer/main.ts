import { mount } from 'svelte';
import App from './app/App.svelte';
import '@fontsource-variable/inter/index.css';
import '@fontsource-variable/jetbrains-mono/index.css';
import './styles/tokens.css';
import './styles/base.css';
import './styles/patterns.css';

mount(App, { target: document.getElementById('app') ?? document.body });
